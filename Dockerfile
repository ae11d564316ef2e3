ARG BASE=docker.io/library/python:3.15-slim
FROM ${BASE}

RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates dataset-fashion-mnist \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1

# Empty, or out of reach, leaves torch to the next step. PyPI's build brings gigabytes of CUDA libraries.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN [ -z "$TORCH_INDEX" ] \
    || pip install --no-deps --retries 2 --index-url "$TORCH_INDEX" torch torchvision \
    || echo "TORCH_INDEX gave no torch, so the default index will."

# The libraries come before the source, so that an edit does not install them again.
WORKDIR /src
COPY pyproject.toml ./
RUN python -c 'import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")' \
        < pyproject.toml > requirements.txt \
    && pip install --requirement requirements.txt
# Triton comes only with a GPU build of torch, and compiles its launcher from C at first use.
RUN if pip show --quiet triton 2>/dev/null; then \
        apt-get update \
        && apt-get install --yes --no-install-recommends gcc libc6-dev \
        && rm -rf /var/lib/apt/lists/*; \
    fi
COPY . ./
RUN pip install --no-deps .

# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 1000 --create-home lrsearch \
    && install --directory --owner lrsearch --group lrsearch /home/lrsearch/.cache
# By number, which is the only form that Kubernetes can verify as not root.
USER 1000
WORKDIR /home/lrsearch
CMD ["lrsearch", "--help"]
