#!/bin/sh
# Usage: install_gitea.sh VERSION FOLDER [CONDA]. Leaves FOLDER/bin/gitea, or fails.
set -eu
version=$1 folder=$2 conda=${3:-}

if [ -n "$conda" ]; then
    "$conda" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge \
        "gitea=$version" && exit
    echo "conda-forge gave no Gitea $version, so it comes from its makers." >&2
fi

case "$(uname -s)-$(uname -m)" in
    Linux-x86_64) platform=linux-amd64 ;;
    Linux-aarch64) platform=linux-arm64 ;;
    Darwin-x86_64) platform=darwin-10.12-amd64 ;;
    Darwin-arm64) platform=darwin-10.12-arm64 ;;
    *) echo "Install Gitea $version yourself, and set WEBASSAY_GITEA to it." >&2; exit 1 ;;
esac
url=${GITEA_DOWNLOADS:-https://dl.gitea.com/gitea}/$version/gitea-$version-$platform
part=$folder/bin/gitea.part
mkdir -p "$folder/bin"
trap 'rm -f "$part"' EXIT

wanted=${GITEA_SHA256:-$(curl --fail --silent --show-error --location "$url.sha256")}
curl --fail --silent --show-error --location --output "$part" "$url"
found=$(sha256sum "$part" 2>/dev/null || shasum -a 256 "$part")
if [ "${found%% *}" != "${wanted%% *}" ]; then
    echo "$url has the checksum ${found%% *}, not ${wanted%% *}. Nothing was installed." >&2
    exit 1
fi
chmod 755 "$part"
mv "$part" "$folder/bin/gitea"
