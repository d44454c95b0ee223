# The test of a job's rounds stands between the engine and these functions, to make them fail.

$(BUILD)/tests/unit/engine/test_rounds: LIBRARIES += $(patsubst %,-Xlinker --wrap=%, \
	memory_alloc memory_alloc_sparse memory_free gpu_open reader_open_for reader_read \
	metadata_is_present metadata_carry network_load network_free cpu_search)
