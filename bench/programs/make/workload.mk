# Expansion and graph walking, with no recipe to run.
digits := 0 1 2 3 4 5 6 7 8 9
longer = $(foreach digit,$(digits),$(addsuffix $(digit),$1))
names := $(call longer,$(call longer,$(call longer,$(call longer,$(digits)))))
all: $(sort $(patsubst %,%.out,$(names))) ; @:
$(foreach name,$(names),$(eval $(name).out: $(subst 1,2,$(name)).in))
.PHONY: $(names:=.out) $(names:=.in)
