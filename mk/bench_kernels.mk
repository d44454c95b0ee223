# The device's filters beside NPP's, where the toolkit has that.

ifneq ($(call cuda_has,npp.h),)
$(BUILD)/bench/kernels: $(patsubst %,$(BUILD)/%.o,$(wildcard bench/kernels*.c)) $(BUILD)/libblurd.a
	@echo "  LINK  $@"
	@$(LINK) -lnppif -lnppim -lnppc
else
UNBUILDABLE += $(wildcard bench/kernels*.c)
endif
