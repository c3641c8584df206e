# shellcheck shell=bash
# Finds or installs the .NET SDK, and builds C# programs with it offline. Source this file.

# Succeeds if `dotnet` can build our programs: Parallel.ForAsync came with .NET 8.
have_dotnet() {
    dotnet --list-sdks 2>/dev/null | awk -F. '$1 >= 8 { found = 1 } END { exit !found }'
}

# Puts a working `dotnet` on the PATH, or says why it cannot and returns 1.
need_dotnet() {
    export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_LTTNG=0
    export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false
    export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
    have_dotnet && return

    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/weir/dotnet
    export DOTNET_ROOT=$prefix/lib/dotnet
    export PATH=$DOTNET_ROOT:$PATH
    have_dotnet && return

    if ! command -v micromamba >/dev/null; then
        echo "This needs the .NET SDK, 8 or later. Put its \`dotnet\` on the PATH, or install" \
            "micromamba, which then fetches the SDK from conda-forge." >&2
        return 1
    fi
    echo "Installing the .NET SDK from conda-forge into $prefix" >&2
    micromamba create --yes --quiet --prefix "$prefix" --override-channels \
        --channel conda-forge 'dotnet-sdk=10' >&2 && have_dotnet && return
    echo "Could not install the .NET SDK. Put \`dotnet\`, 8 or later, on the PATH." >&2
    return 1
}

# dotnet_build PROJECT DIRECTORY: a release build into DIRECTORY/bin. It uses no network, writes
# nothing beside the sources and leaves no server running. Prints only if it fails.
dotnet_build() {
    local project=$1 directory
    mkdir -p "$2" && directory=$(cd "$2" && pwd) || return
    # The build directory stands in for the package sources: nothing needs a package.
    RestoreSources=$directory dotnet build "$project" --configuration Release --disable-build-servers \
        --artifacts-path "$directory" \
        -p:OutDir="$directory/bin/" -p:UseAppHost=false -p:NuGetAudit=false \
        >"$directory/build.log" 2>&1 && return
    cat "$directory/build.log" >&2
    return 1
}
