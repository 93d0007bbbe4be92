# Green's image with Ray, for the head, the nodes and green alike. From the repository's root:
#   docker build --file Dockerfile.green --tag webassay-green .
#   docker build --file deploy/ray/Dockerfile --tag webassay-ray .
FROM webassay-green

USER root
# KubeRay's probes use wget, and Ray's dashboard agent.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir --constraint /src/constraints.txt 'ray[client,default]' \
    && ln -s /opt/webassay/bin/ray /opt/webassay/bin/webassay /usr/local/bin/

USER 10001
# Without this file, Ray asks the clouds' metadata services where it runs.
RUN echo '{}' > /home/webassay/ray_bootstrap_config.yaml
ENV RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=disabled:
HEALTHCHECK NONE
ENTRYPOINT ["tini", "-s", "--"]
