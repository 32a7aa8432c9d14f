# From the repository's root: docker build -f deploy/Dockerfile -t huginn .
# The steps are scripts, so that they can be tried without a container engine. scripts/tools has the versions.
FROM docker.io/library/golang:1.26-trixie AS build
WORKDIR /src
COPY scripts/tools scripts/tools
COPY deploy/image deploy/image
RUN deploy/image/go-tools.sh /tools
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build

FROM docker.io/library/debian:trixie-slim
COPY scripts/tools /tmp/src/scripts/tools
COPY deploy/image /tmp/src/deploy/image
RUN /tmp/src/deploy/image/packages.sh && rm -rf /tmp/src
# It installs the toolchain versions that a project needs and Debian lacks.
COPY --from=docker.io/mambaorg/micromamba:2.3.2 /bin/micromamba /usr/local/bin/
COPY --from=build /tools/ /usr/local/bin/
COPY --from=build /usr/local/go /usr/local/go
COPY --from=build /src/bin/huginn /usr/local/bin/huginn

ENV PATH=/usr/local/go/bin:$PATH HUGINN_DATA_DIR=/data HUGINN_LISTEN=0.0.0.0:8080
USER 10001
WORKDIR /var/lib/huginn
VOLUME /data
EXPOSE 8080
HEALTHCHECK --start-period=1m CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["tini", "--", "huginn"]
CMD ["serve"]
