# shellcheck shell=bash
# packages.sh: installs the Debian or Ubuntu packages that a script needs. Source it.

# shellcheck disable=SC2034 # read by the scripts that source this one
build_packages=(gcc libc6-dev binutils dpkg-dev meson ninja-build pkg-config libhwloc-dev)
# shellcheck disable=SC2034
example_packages=(zlib1g-dev libcurl4-openssl-dev libssl-dev libfftw3-dev libopenmpi-dev
    libblas-dev liblapack-dev python3)

# need_packages PACKAGE...: installs those that are missing, saying so first. On a system
# without apt it only names them, and lets the caller go on with whatever is there.
need_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This needs your system's equivalent of these Debian packages: $*" >&2
        return
    fi

    local package missing=()
    for package; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed \
            >/dev/null || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    echo "Installing missing packages with apt-get: ${missing[*]}" >&2
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    (
        # Checks run side by side, and apt does not wait for all of its own locks.
        flock 9
        local install=("${apt[@]}" install -y --no-install-recommends "${missing[@]}")
        "${install[@]}" >/dev/null 2>&1 && exit
        # One unreachable source fails the update; the install says whether that mattered.
        "${apt[@]}" update >&2 || true
        "${install[@]}" >/dev/null
    ) 9</etc/apt
}
