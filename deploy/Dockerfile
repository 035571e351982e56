# Build from the repository's root: docker build -f deploy/Dockerfile -t rednines .

# The full image has the compiler that a dependency needs where it has no wheel.
FROM python:3.11-bookworm AS build
WORKDIR /src
COPY deploy/requirements.txt deploy/
# --no-deps: all dependencies are pinned but py-rattler, which only the embedded server needs.
RUN python -m venv --without-pip /opt/rednines \
    && python -m pip --python /opt/rednines/bin/python install \
        --no-cache-dir --no-deps --requirement deploy/requirements.txt
COPY pyproject.toml README.md ./
COPY service service
RUN python -m pip --python /opt/rednines/bin/python install --no-cache-dir --no-deps .

FROM python:3.11-slim-bookworm
COPY --from=build /opt/rednines /opt/rednines
# REDNINES_BIND names no port, so the port is PORT, which many hosts set, or else 8000.
# The default of one worker per core would count the host's cores, not the container's share.
ENV PATH="/opt/rednines/bin:$PATH" \
    REDNINES_BIND=0.0.0.0 \
    REDNINES_WORKERS=1
# The user is numeric so that Kubernetes can tell that it is not root. Only /tmp or /dev/shm has to
# be writable.
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=20s \
    CMD ["python", "-m", "rednines.server.healthcheck"]
ENTRYPOINT ["rednines"]
CMD ["serve"]
