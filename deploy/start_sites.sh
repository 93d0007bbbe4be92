#!/bin/sh
# Starts clean sites for a benchmark, once their images are there: start_sites.sh webarena|visualwebarena
set -eu

benchmark=$1
file=$(dirname "$0")/sites.compose.yml
host=${HOSTNAME:-localhost}
SITES_DATA=$(cd "${SITES_DATA:-.}" && pwd)
export SITES_DATA
zim=$SITES_DATA/wikipedia_en_all_maxi_2022-05.zim
classifieds=$SITES_DATA/classifieds_docker_compose/docker-compose.yml

compose() { docker compose --file "$file" --profile "$benchmark" "$@"; }

# A site's own services take minutes to come up, and until then its commands fail.
patiently() {
    tries=0
    until "$@"; do
        tries=$((tries + 1))
        [ "$tries" -lt 60 ] || { echo "A site did not come up. See: docker compose --file $file logs" >&2; exit 1; }
        sleep 10
    done
}

magento() {
    site=$1
    shift
    patiently compose exec -T "$site" /var/www/magento2/bin/magento "$@"
}

address_shop() {
    magento "$1" setup:store-config:set "--base-url=http://$host:$2"
    patiently compose exec -T "$1" mysql -u magentouser -pMyPassword magentodb -e \
        "UPDATE core_config_data SET value='http://$host:$2/' WHERE path='web/secure/base_url'"
    magento "$1" cache:flush
}

not_started() {
    echo "The package is installed. The sites were not started: $1"
    echo "If they run elsewhere, set their variables in .env. See docs/reference/suites/benchmarks.md."
    exit 0
}

docker info >/dev/null 2>&1 || not_started "no Docker engine answers."
missing=
for image in $(compose config --images); do
    docker image inspect "$image" >/dev/null 2>&1 || missing="$missing the image $image;"
done
[ -f "$zim" ] || missing="$missing $zim;"
[ "$benchmark" = webarena ] || [ -f "$classifieds" ] || missing="$missing $classifieds;"
[ -z "$missing" ] || not_started "these are missing:${missing%;}."

compose up --detach --force-recreate
address_shop shopping 7770
if [ "$benchmark" = webarena ]; then
    magento shopping_admin config:set admin/security/password_is_forced 0
    magento shopping_admin config:set admin/security/password_lifetime 0
    address_shop shopping_admin 7780
    compose exec -T gitlab sed -i "s|^external_url.*|external_url 'http://$host:8023'|" /etc/gitlab/gitlab.rb
    patiently compose exec -T gitlab gitlab-ctl reconfigure
else
    magento shopping indexer:set-mode schedule
    docker compose --file "$classifieds" up --detach --build --force-recreate
    patiently docker exec classifieds_db mysql -u root -ppassword osclass \
        -e 'source docker-entrypoint-initdb.d/osclass_craigslist.sql'
fi
echo "The sites are starting on $host. The map and the home page are yours to run: docs/reference/suites/benchmarks.md."
