# The sites of WebArena and VisualWebArena, from the images that their authors publish.
# deploy/start_sites.sh starts them and tells each its address (docs/reference/suites/benchmarks.md).
# No site has a volume to write to, so a new container is a clean one.
name: webassay-sites

x-loaded: &loaded
  pull_policy: never # You load them. An image of the same name in a registry would be a stranger's.

services:
  shopping:
    <<: *loaded
    image: shopping_final_0712
    profiles: [webarena, visualwebarena]
    # Their passwords are public, so they listen on loopback unless you say otherwise.
    ports: ["${SITES_BIND:-127.0.0.1}:7770:80"]

  shopping_admin:
    <<: *loaded
    image: shopping_admin_final_0719
    profiles: [webarena]
    ports: ["${SITES_BIND:-127.0.0.1}:7780:80"]

  reddit:
    <<: *loaded
    image: postmill-populated-exposed-withimg
    profiles: [webarena, visualwebarena]
    ports: ["${SITES_BIND:-127.0.0.1}:9999:80"]

  gitlab:
    <<: *loaded
    image: gitlab-populated-final-port8023
    command: [/opt/gitlab/embedded/bin/runsvdir-start]
    profiles: [webarena]
    ports: ["${SITES_BIND:-127.0.0.1}:8023:8023"]

  wikipedia:
    <<: *loaded
    image: ${SITES_KIWIX_IMAGE:-kiwix-serve:3.3.0}
    command: [wikipedia_en_all_maxi_2022-05.zim]
    profiles: [webarena, visualwebarena]
    volumes: ["${SITES_DATA:-.}:/data:ro"]
    ports: ["${SITES_BIND:-127.0.0.1}:8888:80"]
