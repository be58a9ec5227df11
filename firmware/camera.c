/* Three jobs of a camera, each run by Fusecast and by a hand-written loop. There is no heap: the
 * graph is on the stack, and results go into buffers that the program already has. */
#include <math.h>

#include <fusecast/fusecast.h>

#include "board/board.h"

enum { HEIGHT = 240, WIDTH = 320, SIDE = 96, CHANNELS = 3, FRAMES = 4 };
enum { FRAME_SIZE = HEIGHT * WIDTH, PHOTO_SIZE = SIDE * SIDE * CHANNELS };

BOARD_ARRAY static uint8_t frame[FRAME_SIZE], photo[PHOTO_SIZE];
BOARD_ARRAY static float normalised[PHOTO_SIZE], average[FRAME_SIZE];
static const float mean[CHANNELS] = {123.675F, 116.28F, 103.53F};
static const float deviation[CHANNELS] = {58.395F, 57.12F, 57.375F};

static fc_status correct_gamma(fc_graph *g, fc_error *error) {
    const fc_expr *pixels = fc_wrap(g, FC_UINT8, frame, FC_SHAPE(HEIGHT, WIDTH));
    const fc_expr *white = fc_int(g, 255);
    const fc_expr *level = fc_divide(fc_cast(pixels, FC_FLOAT32), white);
    const fc_expr *corrected = fc_multiply(white, fc_power(level, fc_numf(g, 0.45F)));
    return fc_assign(pixels, fc_cast(corrected, FC_UINT8), error);
}

static void correct_gamma_by_hand(void) {
    for (int i = 0; i < FRAME_SIZE; i++)
        frame[i] = (uint8_t)(255 * powf((float)frame[i] / 255, 0.45F));
}

static fc_status normalise(fc_graph *g, fc_error *error) {
    fc_shape shape = FC_SHAPE(SIDE, SIDE, CHANNELS);
    const fc_expr *pixels = fc_wrap_const(g, FC_UINT8, photo, shape);
    const fc_expr *m = fc_wrap_const(g, FC_FLOAT32, mean, FC_SHAPE(CHANNELS));
    const fc_expr *s = fc_wrap_const(g, FC_FLOAT32, deviation, FC_SHAPE(CHANNELS));
    const fc_expr *out = fc_wrap(g, FC_FLOAT32, normalised, shape);
    return fc_assign(out, fc_divide(fc_subtract(pixels, m), s), error);
}

static void normalise_by_hand(void) {
    for (int i = 0; i < PHOTO_SIZE; i += CHANNELS)
        for (int c = 0; c < CHANNELS; c++)
            normalised[i + c] = ((float)photo[i + c] - mean[c]) / deviation[c];
}

static fc_status update_average(fc_graph *g, fc_error *error) {
    const fc_expr *pixels = fc_wrap_const(g, FC_UINT8, frame, FC_SHAPE(HEIGHT, WIDTH));
    const fc_expr *so_far = fc_wrap(g, FC_FLOAT32, average, FC_SHAPE(HEIGHT, WIDTH));
    const fc_expr *old = fc_multiply(so_far, fc_numf(g, 0.9F));
    const fc_expr *new = fc_multiply(fc_cast(pixels, FC_FLOAT32), fc_numf(g, 0.1F));
    return fc_assign(so_far, fc_add(old, new), error);
}

static void update_average_by_hand(void) {
    for (int i = 0; i < FRAME_SIZE; i++) average[i] = average[i] * 0.9F + (float)frame[i] * 0.1F;
}

typedef struct job {
    const char *name;
    fc_status (*fused)(fc_graph *g, fc_error *error);
    void (*by_hand)(void);
    void *result;
    uint32_t elements, item_size;
} job;

static const job jobs[] = {
    {"gamma", correct_gamma, correct_gamma_by_hand, frame, FRAME_SIZE, sizeof *frame},
    {"normalise", normalise, normalise_by_hand, normalised, PHOTO_SIZE, sizeof *normalised},
    {"average", update_average, update_average_by_hand, average, FRAME_SIZE, sizeof *average},
};

static bool run_fused(const job *j) {
    char memory[1280];
    fc_graph *g = fc_graph_new_with(&(fc_graph_options){
        .size = sizeof(fc_graph_options), .buffer = memory, .buffer_size = sizeof memory});
    fc_error error;
    fc_status status = j->fused(g, &error);
    if (status != FC_OK) board_print(error.message);
    fc_graph_free(g);
    return status == FC_OK;
}

static bool run_by_hand(const job *j) {
    j->by_hand();
    return true;
}

/* Noise stands in for the sensor. */
static void capture(uint8_t *pixels, int count, uint32_t seed) {
    for (int i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        pixels[i] = (uint8_t)(seed >> 24);
    }
}

/* Reports the instructions for one frame, and a checksum of the result after the last. */
static bool measure(const job *j, bool (*run)(const job *), const char *cost, const char *sum) {
    uint8_t *result = j->result;
    uint32_t bytes = j->elements * j->item_size, instructions = 0, checksum = 0;
    for (uint32_t i = 0; i < bytes; i++) result[i] = 0;
    for (uint32_t number = 0; number < FRAMES; number++) {
        capture(frame, FRAME_SIZE, number);
        capture(photo, PHOTO_SIZE, ~number);
        board_lap();
        if (!run(j)) return false;
        instructions += board_lap();
    }
    for (uint32_t i = 0; i < bytes; i++) checksum = (checksum ^ result[i]) * 16777619 + 1;
    board_report(j->name, cost, instructions / FRAMES);
    board_report(j->name, sum, checksum);
    return true;
}

int main(void) {
    for (const job *j = jobs; j < jobs + sizeof jobs / sizeof *jobs; j++) {
        board_report(j->name, "elements", j->elements);
        if (!measure(j, run_by_hand, "loop_instructions", "loop_checksum")) return 1;
        if (!measure(j, run_fused, "instructions", "checksum")) return 1;
    }
    return 0;
}
