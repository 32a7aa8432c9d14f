#!/bin/sh
# Builds the watchdog, and gives Java the machine's certificates.
set -eu
cd "$HUGINN_DEPS/jvm"
chmod +x bin/*
printf %s "${HUGINN_MAVEN_MIRROR-}" >mirror

mkdir -p classes
javac -nowarn -Xlint:-options -source 8 -target 8 -d classes Watchdog.java Certificates.java Probe.java
echo 'Premain-Class: huginn.Watchdog' >manifest.txt
# Not every JDK puts jar on PATH.
jar=$(command -v jar || echo "$(dirname "$(readlink -f "$(command -v javac)")")/jar")
"$jar" cfm watchdog.jar manifest.txt -C classes huginn/Watchdog.class

for bundle in "${SSL_CERT_FILE-}" /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt; do
	if [ -f "$bundle" ]; then
		exec java -cp classes huginn.Certificates "$bundle" certificates.jks
	fi
done
