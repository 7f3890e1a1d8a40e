/* After section 6.2 of the DWARF 5 standard. A look-up runs the line program afresh, since only
 * reports need one. */
#include "object/lines.h"

enum { COPY = 1, ADVANCE_PC, ADVANCE_LINE, SET_FILE, CONST_ADD_PC = 8, FIXED_ADVANCE_PC };
enum { END_SEQUENCE = 1, SET_ADDRESS };
enum { CONTENT_PATH = 1 };
enum {
    FORM_DATA2 = 0x05,
    FORM_DATA4 = 0x06,
    FORM_DATA8 = 0x07,
    FORM_STRING = 0x08,
    FORM_DATA1 = 0x0b,
    FORM_UDATA = 0x0f,
    FORM_DATA16 = 0x1e,
    FORM_LINE_STRP = 0x1f,
};

typedef struct {
    uint64_t version, address_unit, line_range, opcode_base;
    int64_t line_base;
    sim_reader operand_counts, names, program, strings;
} line_table;

typedef struct {
    uint64_t address, file, line;
} row;

static uint64_t read_leb(sim_reader *reader, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint64_t byte = sim_read_number(reader, 1);
        value |= (byte & 127) << shift;
        if (byte < 128) {
            return is_signed && byte & 64 && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
        }
    }
    return value;
}

static bool read_header(sim_reader *section, line_table *table) {
    sim_reader unit = sim_read_part(section, sim_read_number(section, 4));
    table->version = sim_read_number(&unit, 2);
    sim_read_part(&unit, table->version >= 5 ? 2 : 0);
    sim_reader header = sim_read_part(&unit, sim_read_number(&unit, 4));
    table->address_unit = sim_read_number(&header, 1);
    sim_read_part(&header, table->version >= 4 ? 2 : 1);
    table->line_base = (int64_t)(sim_read_number(&header, 1) ^ 128) - 128;
    table->line_range = sim_read_number(&header, 1);
    table->opcode_base = sim_read_number(&header, 1);
    table->operand_counts = sim_read_part(&header, table->opcode_base - 1);
    table->names = header;
    table->program = unit;
    return !header.failed && table->line_range && table->version <= 5;
}

/* A field's text; NULL for a number. */
static const char *read_field(const line_table *table, sim_reader *reader, uint64_t form) {
    static const uint8_t sizes[] = {
        [FORM_DATA1] = 1, [FORM_DATA2] = 2, [FORM_DATA4] = 4, [FORM_DATA8] = 8, [FORM_DATA16] = 16};
    if (form == FORM_STRING) {
        return sim_read_string(reader);
    }
    if (form == FORM_LINE_STRP) {
        sim_reader strings = table->strings;
        sim_read_part(&strings, sim_read_number(reader, 4));
        return sim_read_string(&strings);
    }
    if (form == FORM_UDATA) {
        read_leb(reader, false);
    } else {
        sim_read_part(reader, form < SIM_COUNT(sizes) && sizes[form] ? sizes[form] : UINT64_MAX);
    }
    return NULL;
}

/* Reads one of version 5's lists, and returns the path of entry `wanted`. */
static const char *read_list(const line_table *table, sim_reader *reader, uint64_t wanted) {
    const uint64_t fields = sim_read_number(reader, 1);
    const sim_reader formats = *reader;
    for (uint64_t i = 0; i < 2 * fields; ++i) {
        read_leb(reader, false);
    }
    const char *path = NULL;
    const uint64_t entries = read_leb(reader, false);
    for (uint64_t entry = 0; fields && entry < entries && !reader->failed; ++entry) {
        sim_reader format = formats;
        for (uint64_t i = 0; i < fields; ++i) {
            const uint64_t content = read_leb(&format, false);
            const char *text = read_field(table, reader, read_leb(&format, false));
            path = entry == wanted && content == CONTENT_PATH ? text : path;
        }
    }
    return path;
}

static const char *file_name(const line_table *table, uint64_t file) {
    sim_reader names = table->names;
    if (table->version >= 5) {
        read_list(table, &names, 0); /* the folders */
        return read_list(table, &names, file);
    }
    while (*sim_read_string(&names)) {
    }
    for (const char *name = sim_read_string(&names); *name; name = sim_read_string(&names)) {
        if (--file == 0) {
            return name;
        }
        for (int i = 0; i < 3; ++i) {
            read_leb(&names, false);
        }
    }
    return NULL;
}

typedef enum { NO_ROW, ROW, LAST_ROW } outcome;

static outcome step_extended(sim_reader *program, row *state) {
    sim_reader body = sim_read_part(program, read_leb(program, false));
    const uint64_t opcode = sim_read_number(&body, 1);
    if (opcode == SET_ADDRESS) {
        state->address = sim_read_number(&body, body.bytes);
    }
    return opcode == END_SEQUENCE ? LAST_ROW : NO_ROW;
}

static outcome step(line_table *table, row *state) {
    sim_reader *program = &table->program;
    const uint64_t opcode = sim_read_number(program, 1);
    if (opcode >= table->opcode_base) {
        const uint64_t special = opcode - table->opcode_base;
        state->address += special / table->line_range * table->address_unit;
        state->line += (uint64_t)table->line_base + special % table->line_range;
        return ROW;
    }
    switch (opcode) {
    case 0:
        return step_extended(program, state);
    case COPY:
        return ROW;
    case ADVANCE_PC:
        state->address += read_leb(program, false) * table->address_unit;
        break;
    case ADVANCE_LINE:
        state->line += read_leb(program, true);
        break;
    case SET_FILE:
        state->file = read_leb(program, false);
        break;
    case CONST_ADD_PC:
        state->address += (255 - table->opcode_base) / table->line_range * table->address_unit;
        break;
    case FIXED_ADVANCE_PC:
        state->address += sim_read_number(program, 2);
        break;
    default:
        for (unsigned i = 0; i < table->operand_counts.data[opcode - 1]; ++i) {
            read_leb(program, false);
        }
    }
    return NO_ROW;
}

static bool find_row(line_table *table, uint64_t address, row *found) {
    const row first = {.file = 1, .line = 1};
    *found = (row){0};
    for (row state = first; table->program.bytes;) {
        const outcome result = step(table, &state);
        if (result != NO_ROW && state.address > address && found->line) {
            return true;
        }
        if (result == ROW && state.address <= address && state.line) {
            *found = state;
        } else if (result == LAST_ROW) {
            *found = (row){0};
            state = first;
        }
    }
    return false;
}

bool sim_line_at(const sim_elf *elf, uint64_t address, sim_source_line *found) {
    sim_reader section = sim_elf_contents_by_name(elf, ".debug_line");
    line_table table = {.strings = sim_elf_contents_by_name(elf, ".debug_line_str")};
    while (section.bytes && read_header(&section, &table)) {
        row at;
        if (find_row(&table, address, &at)) {
            *found = (sim_source_line){.file = file_name(&table, at.file), .line = at.line};
            return found->file != NULL;
        }
    }
    return false;
}
