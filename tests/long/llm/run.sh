#!/usr/bin/env bash
# Serves a small real model with Ollama on loopback, then runs the tests in this folder against it.
# Everything that it downloads stays in .cache/llm.
set -euo pipefail

root=$(cd "$(dirname "$0")/../../.." && pwd)
cache=$root/.cache/llm
python=${PYTHON:-$root/.venv/bin/python}
weights=${LLM_WEIGHTS:-SmolLM2-1.7B-Instruct}
model=$(echo "$weights" | tr '[:upper:]' '[:lower:]')
ollama=$cache/ollama/bin/ollama
mkdir -p "$cache"

if [ ! -x "$ollama" ]; then
    installer=$(command -v micromamba || command -v mamba || command -v conda) || {
        echo "Ollama is installed from conda-forge: put micromamba, mamba or conda on PATH." >&2
        exit 2
    }
    "$installer" create -q -y -p "$cache/ollama" --override-channels -c conda-forge 'ollama=0.24.0=cpu*'
fi

port=$("$python" -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
export OLLAMA_HOST=127.0.0.1:$port OLLAMA_MODELS=$cache/store OLLAMA_NO_CLOUD=1 OLLAMA_KEEP_ALIVE=30m
# Ollama writes a key pair under HOME.
HOME=$cache "$ollama" serve >"$cache/ollama.log" 2>&1 &
server=$!
trap 'kill $server' EXIT
for _ in $(seq 60); do
    "$ollama" list >/dev/null 2>&1 && break
    sleep 1
done

if ! "$ollama" show "$model" >/dev/null 2>&1; then
    "$python" -m venv "$cache/hub"
    "$cache/hub/bin/pip" install -q huggingface_hub
    HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_UPDATE_CHECK=1 "$cache/hub/bin/hf" download \
        "HuggingFaceTB/$weights" config.json tokenizer.json tokenizer_config.json model.safetensors \
        --local-dir "$cache/$weights"
    printf 'FROM ./%s\nPARAMETER num_ctx 8192\nPARAMETER num_thread %s\n' \
        "$weights" "${LLM_THREADS:-1}" >"$cache/Modelfile"
    "$ollama" create "$model" -q q8_0 -f "$cache/Modelfile"
    rm -r "${cache:?}/$weights"
fi

cd "$root"
LLM_BASE_URL=http://$OLLAMA_HOST/v1 LLM_MODEL=$model "$python" -m pytest tests/long/llm -s "$@"
