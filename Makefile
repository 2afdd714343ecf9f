# Builds build/batchfix. Installs no packages: scripts/demo and scripts/test do that.
BUILD ?= build
CFLAGS ?= -O2 -g

PACKAGES := glib-2.0 jansson libcrypto lua5.4 odbc odbcinst
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wwrite-strings
ALL_CPPFLAGS := -Irunner -D_DEFAULT_SOURCE -D_POSIX_C_SOURCE=200809L \
    -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74 \
    $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES))) $(CPPFLAGS)
TEST_CPPFLAGS := -Itests -DSOURCE_FOLDER='"$(CURDIR)"' -DBUILD_FOLDER='"$(BUILD)"'
ALL_CFLAGS := -std=c23 -pthread $(WARNINGS) $(CFLAGS)
LIBS := $(shell pkg-config --libs $(PACKAGES)) -lcsv -lm

SOURCES := $(filter-out runner/cli/main.c,$(shell find runner -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
LIBRARY := $(BUILD)/libbatchfix.a
SUPPORT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tests/support/test_%,$(wildcard tests/support/*.c)))
SUPPORT := $(BUILD)/libsupport.a
TESTS := $(patsubst %.c,$(BUILD)/%,$(shell find tests -name 'test_*.c' 2>/dev/null))
TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard scripts/benchmarks/tools/*.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
C_FILES := $(shell find runner tests scripts -name '*.c')

.PHONY: all compiler tests tools objects tidy clean
.SECONDARY:

all: $(BUILD)/batchfix

tests: $(TESTS)

tools: $(TOOLS)

$(BUILD)/batchfix: $(BUILD)/runner/cli/main.o $(LIBRARY)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(LIBRARY): $(OBJECTS)
$(SUPPORT): $(SUPPORT_OBJECTS)
$(LIBRARY) $(SUPPORT):
	$(RM) $@
	$(AR) rcs $@ $^

$(TESTS) $(TOOLS): $(BUILD)/%: $(BUILD)/%.o $(SUPPORT) $(LIBRARY)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka -lutil

$(FUZZERS): $(BUILD)/%: $(BUILD)/%.o $(LIBRARY)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/tests/%.o $(BUILD)/scripts/%.o: ALL_CPPFLAGS += $(TEST_CPPFLAGS)

$(BUILD)/%.o: %.c | compiler
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

compiler:
	@printf '#if __GNUC__ < 16 && __clang_major__ < 19\n#error\n#endif\n' | $(CC) -E - >/dev/null 2>&1 || \
	    { echo "batchfix needs GCC 16 or later, or Clang 19 or later. Name one, as in: make CC=gcc-16" >&2; exit 2; }

# For scripts/lint. A stamp depends on the object, and so on every header that the file includes.
objects: $(C_FILES:%.c=$(BUILD)/%.o)
tidy: $(C_FILES:%.c=$(BUILD)/%.tidy)

$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	clang-tidy-22 --quiet $< -- $(ALL_CPPFLAGS) $(TEST_CPPFLAGS) -std=c23 -fno-caret-diagnostics
	@touch $@

clean:
	$(RM) -r $(BUILD)

include packaging/install.mk
-include $(C_FILES:%.c=$(BUILD)/%.d)

