/* Formulas on the processor, with all their memory from one static region. */
#include <string.h>

#include <fusecast/fusecast.h>

#include "board/board.h"
#include "region.h"

static char memory[16384];

int main(void) {
    region r = {memory, memory + sizeof memory};
    fc_context *context = fc_context_new(&(fc_allocator){region_take, region_give_back, &r});

    float u[] = {1, 2, 3}, v[] = {10, 20, 30}, z[3] = {0};
    fc_binding buffers[] = {FC_CONST_BUFFER("u", FC_FLOAT32, u, FC_SHAPE(3)),
                            FC_CONST_BUFFER("v", FC_FLOAT32, v, FC_SHAPE(3)),
                            FC_BUFFER("z", FC_FLOAT32, z, FC_SHAPE(3))};
    fc_error error;
    if (fc_evaluate(context, "z = u*v*2 + 0.5", buffers, 3, NULL, &error) != FC_OK) {
        board_print(error.message);
        return 1;
    }
    bool right = z[0] == 20.5F && z[1] == 80.5F && z[2] == 180.5F;
    bool refused = fc_evaluate(context, "z = u +* v", buffers, 3, NULL, &error) == FC_ERROR_SYNTAX;
    fc_context_free(context);
    return !(right && refused && strchr(error.message, '^'));
}
