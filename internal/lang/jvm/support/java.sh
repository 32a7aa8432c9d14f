# shellcheck shell=sh
# shellcheck disable=SC2034 # the launchers use its variables
# Shared by the launchers of Maven and Gradle. It tells Java what other programs read from the environment.

support=$HUGINN_DEPS/jvm

# on_path prints every program of a name on PATH, except the launchers.
on_path() {
	echo "$PATH" | tr : '\n' | while read -r folder; do
		if [ "$folder" != "$support/bin" ] && [ -x "$folder/$1" ]; then
			echo "$folder/$1"
		fi
	done
}

# real_program prints the program that a launcher stands for.
real_program() {
	on_path "$1" | head -n 1 | grep . || {
		echo "$1: command not found" >&2
		return 127
	}
}

# java_homes prints the folders of the JDKs on PATH, and then of those that the set-up installed beside them.
java_homes() {
	{
		on_path javac
		ls "$HUGINN_DEPS"/tools/jdk-*/bin/javac 2>/dev/null
	} | while read -r compiler; do
		home=$(dirname "$(dirname "$(readlink -f "$compiler")")")
		if [ -d "$home/lib" ]; then
			echo "$home"
		fi
	done | awk '!seen[$0]++'
}

# java_version prints the major version of the JDK in a folder. Not every JDK has a file that tells.
java_version() {
	"$1/bin/java" -fullversion 2>&1 | sed -n 's/.* version "\(1\.\)\{0,1\}\([0-9]*\).*/\2/p'
}

JAVA_HOME=$(java_homes | head -n 1)
export JAVA_HOME
export JAVA_TOOL_OPTIONS="-Duser.home=\"$HOME\" -Djava.io.tmpdir=\"$TMPDIR\" ${JAVA_TOOL_OPTIONS-}"

# A build is too short to gain from the optimising compiler. Without it frames are larger, and javac recurses deeply.
# The tests' own processes do not get these options.
quick="-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -Xss16m"

# Only a set-up has a proxy, at http://user:password@host:port or without the login.
proxy=${HTTPS_PROXY-}
proxy=${proxy#*://}
proxy=${proxy%/}
proxy_login=
case $proxy in *@*) proxy_login=${proxy%@*} ;; esac
proxy=${proxy##*@}

if [ -n "$proxy" ] && [ -f "$support/certificates.jks" ]; then
	JAVA_TOOL_OPTIONS="-Djavax.net.ssl.trustStore=\"$support/certificates.jks\" $JAVA_TOOL_OPTIONS"
	JAVA_TOOL_OPTIONS="-Djavax.net.ssl.trustStorePassword=changeit $JAVA_TOOL_OPTIONS"
fi

# Gradle remembers where each file came from, so it is told of the mirror even without a network.
HUGINN_MAVEN_MIRROR=$(cat "$support/mirror")
export HUGINN_MAVEN_MIRROR
