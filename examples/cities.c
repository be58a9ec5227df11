/* Distances between cities. A column of coordinates broadcast against a row of them gives the
 * whole table, in one pass and with no temporary array. */
#include <stdio.h>

#include <fusecast/fusecast.h>

typedef struct city {
    const char *name;
    double latitude, longitude; /* degrees north and east */
} city;

static const city cities[] = {
    {"London", 51.5074, -0.1278},   {"Paris", 48.8566, 2.3522},    {"New York", 40.7128, -74.0060},
    {"Lima", -12.0464, -77.0428},   {"Nairobi", -1.2921, 36.8219}, {"Tokyo", 35.6762, 139.6503},
    {"Sydney", -33.8688, 151.2093},
};

enum { COUNT = sizeof cities / sizeof *cities };

/* The haversine formula, on a sphere with the Earth's mean radius. */
static const char formula[] = "p = deg2rad(lat); q = deg2rad(lon)\n"
                              "north = sin((p[:, None] - p) / 2)\n"
                              "east = sin((q[:, None] - q) / 2)\n"
                              "h = north**2 + cos(p[:, None]) * cos(p) * east**2\n"
                              "km = 2 * 6371.0 * arcsin(sqrt(h))\n";

/* One field of every city, read where it lies. */
static fc_binding field(const char *name, const double *first) {
    static const ptrdiff_t length = COUNT;
    static const ptrdiff_t stride = sizeof(city);
    return (fc_binding){
        name, {(void *)first, FC_FLOAT64, FC_READ_ONLY, {1, &length}, &stride}, false};
}

int main(void) {
    double km[COUNT][COUNT];
    fc_binding bindings[] = {field("lat", &cities[0].latitude), field("lon", &cities[0].longitude),
                             FC_BUFFER("km", FC_FLOAT64, km, FC_SHAPE(COUNT, COUNT))};
    fc_error error;
    if (fc_evaluate(NULL, formula, bindings, 3, NULL, &error) != FC_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    printf("A (%d,1) column against a (%d,) row gives a (%d,%d) table:\n\n%s\n%-9s", COUNT, COUNT,
           COUNT, COUNT, formula, "km");
    for (int to = 0; to < COUNT; to++) printf("%10s", cities[to].name);
    for (int from = 0; from < COUNT; from++) {
        printf("\n%-9s", cities[from].name);
        for (int to = 0; to < COUNT; to++) printf("%10.0f", km[from][to]);
    }
    putchar('\n');
    return 0;
}
