MVN ?= mvn --batch-mode --no-transfer-progress
MINUTES ?= 20
SEED ?= $(shell date +%s)
DB ?= postgres,mariadb,mysql

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: bench interop deb spark help dist folder test soak format demo clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-7s %s\n", $$1, $$2 }' Makefile

# Jars are compressed already, so the lowest level gives nearly the same size sooner.
dist: folder ## Build dist/target/cdc2iceberg and dist/target/cdc2iceberg.tar.gz
	tar -cf dist/target/cdc2iceberg.tar --exclude classes.jsa --exclude classes.for -C dist/target cdc2iceberg
	gzip -1f dist/target/cdc2iceberg.tar

deb: folder ## Build dist/target/cdc2iceberg.deb
	scripts/build-deb

spark: ## Build cdc-spark/target/cdc2iceberg-spark.jar, the job for spark-submit
	$(MVN) --quiet -Dmaven.test.skip -Pspark package

folder:
	$(MVN) --quiet -Dmaven.test.skip package

# Tests run most code only briefly, so the optimizing compiler would cost more than it saves.
QUICK_JIT = -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m

test: ## Install missing database servers, then run the linters and every test
	scripts/install-servers
	MAVEN_OPTS="$(QUICK_JIT) $${MAVEN_OPTS:-}" $(MVN) -Plint verify '-DargLine=$(QUICK_JIT)'

soak: ## Play random cases on DB (all) for MINUTES (20), from SEED (the time); or the file CASE
	scripts/install-servers
	$(MVN) verify -pl cdc-tests -am -Dtest='*ModelTest' -Dsurefire.failIfNoSpecifiedTests=false \
	  -Dmodel.minutes=$(MINUTES) -Dmodel.seed=$(SEED) -Dmodel.seeds=1 -Dmodel.databases=$(DB) '-Dmodel.case=$(CASE)'

interop: ## Read the mirrors with Trino, and write them to SeaweedFS; downloads 600 MB once
	scripts/install-servers postgres mariadb trino seaweedfs
	$(MVN) verify -pl cdc-tests -am -Dtest='*Interop' -Dsurefire.failIfNoSpecifiedTests=false

BENCH ?= *Bench

bench: ## Run the benchmarks, or one with BENCH=PostgresBench; about an hour
	scripts/install-servers
	$(MVN) --quiet verify -pl cdc-bench,cdc-spark-tests -am '-Dtest=$(BENCH)' -Dsurefire.failIfNoSpecifiedTests=false

format: ## Format the Java code
	$(MVN) --quiet -Plint spotless:apply

demo: folder ## Mirror a throw-away PostgreSQL into a local warehouse
	scripts/install-servers postgres
	scripts/demo

clean: ## Remove everything that was built
	$(MVN) --quiet clean
