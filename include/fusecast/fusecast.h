/* Fusecast: NumPy's broadcasting, fused into one pass. This header includes all the others. */
#ifndef FUSECAST_FUSECAST_H
#define FUSECAST_FUSECAST_H

#include "fusecast/array.h"
#include "fusecast/base.h"
#include "fusecast/conformance.h"
#include "fusecast/context.h"
#include "fusecast/elementwise.h"
#include "fusecast/evaluate.h"
#include "fusecast/explain.h"
#include "fusecast/expr.h"
#include "fusecast/formula.h"
#include "fusecast/functions.h"
#include "fusecast/named.h"
#include "fusecast/range.h"
#include "fusecast/reduction.h"
#include "fusecast/routines.h"
#include "fusecast/sparse.h"
#include "fusecast/style.h"
#include "fusecast/syntax.h"
#include "fusecast/tree.h"

#if __STDC_HOSTED__
#include "fusecast/io.h"
#include "fusecast/store.h"
#endif

#endif
