# From the repository's root: docker build -f deploy/Dockerfile -t huginn .
FROM golang:1.26-trixie AS build
RUN GOBIN=/tools go install golang.org/x/tools/gopls@v0.24.0 && GOBIN=/tools go install github.com/go-delve/delve/cmd/dlv@v1.27.2
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build

FROM debian:trixie-slim
# Debian's security updates replace versions, so none is pinned.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        bubblewrap ca-certificates curl git postgresql tini \
        build-essential cargo cmake default-jdk-headless maven nodejs npm pkg-config \
        python3-dev python3-pytest python3-venv rust-analyzer rust-clippy rust-src rustfmt \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/huginn huginn \
    && install -d -o huginn -g huginn -m 700 /var/lib/huginn/.config /var/lib/huginn/.config/huginn /data
# The other language servers, and Python's debugger, which is kept out of the projects' way.
RUN npm install --global --ignore-scripts pyright@1.1.414 typescript@5.9.3 typescript-language-server@4.4.1 && npm cache clean --force \
    && python3 -m venv /opt/debugpy && /opt/debugpy/bin/pip install --no-cache-dir debugpy==1.8.23 \
    && ln -s /opt/debugpy/bin/debugpy-adapter /usr/local/bin/
# Installs the toolchain versions that a project needs and Debian lacks.
COPY --from=mambaorg/micromamba:2.3.2 /bin/micromamba /usr/local/bin/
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
