# make pictures [PICTURES_PORT=8089]: remakes the gallery, the README's picture and the playground's.

PICTURES_PORT ?= 8089

.PHONY: pictures
pictures: $(BUILD)/blurd models
	@$(INSTALL_PACKAGES) test chrome
	@url=http://127.0.0.1:$(PICTURES_PORT); \
	$(BUILD)/blurd --host 127.0.0.1 --port $(PICTURES_PORT) --log-level error & trap "kill $$!" EXIT; \
	curl -s --fail-with-body --retry 10 --retry-connrefused $$url/readyz && \
	$(PYTHON) scripts/make_pictures.py $$url
