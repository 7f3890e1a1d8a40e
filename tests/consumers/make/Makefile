# For a GPU, link -lamdhip64 in place of cksim.
CPPFLAGS += -Igen $(shell pkg-config --cflags ckrt)
LDLIBS += $(shell pkg-config --libs ckrt cksim)

app: main.o gen/llama.o gen/llama_code.o
	$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@
main.o: gen/llama.h

# Make brings an included file up to date first, and this one names the other inputs.
gen/llama.d: llama.ini
	ckgen build $< -o gen --depfile $@
include gen/llama.d
