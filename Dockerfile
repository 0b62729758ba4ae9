FROM python:3.11-slim

# Add "local" for the runtime of local models.
ARG EXTRAS=server,parquet,nli
ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1

COPY . /src
RUN pip install -c /src/requirements.lock "/src[${EXTRAS}]" \
    && rm -rf /src \
    && useradd --create-home --uid 1000 pas2 \
    && install -d -o pas2 /home/pas2/.cache

USER pas2
WORKDIR /home/pas2
CMD ["pas2", "worker"]
