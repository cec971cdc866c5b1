# From the project's root: docker build -f deploy/Dockerfile -t ptxd .
FROM gcc:16-trixie AS build
WORKDIR /src
COPY . .
RUN make deb CC=gcc

FROM debian:trixie-slim
RUN --mount=from=build,source=/src/build,target=/build \
    apt-get update && \
    apt-get install -y --no-install-recommends ca-certificates /build/ptxd_*.deb && \
    rm -rf /var/lib/apt/lists/* && \
    install -d -o 65532 -g 65532 /var/cache/ptxd
USER 65532:65532
# Beyond loopback the daemon needs PTXD_TOKEN_FILE too.
ENV PTXD_LISTEN=0.0.0.0:8080 PTXD_CACHE_DIR=/var/cache/ptxd NVIDIA_DRIVER_CAPABILITIES=compute
EXPOSE 8080
ENTRYPOINT ["ptxd"]
