"""The modules of `programs/`, as Numba and JAX need them."""

import ast
import inspect
import types
from collections.abc import Callable
from typing import Any

import numpy as np


def for_numba(function: Callable[..., Any]) -> Callable[..., Any]:
    """The same source, with every function of its module compiled."""
    import numba

    scope = dict(function.__globals__)
    for name, value in scope.items():
        if inspect.isfunction(value):
            scope[name] = numba.njit(types.FunctionType(value.__code__, scope))
    return scope[function.__name__]


def _names(nodes: list[ast.stmt], context: type) -> set[str]:
    found = (x for node in nodes for x in ast.walk(node) if isinstance(x, ast.Name))
    return {x.id for x in found if isinstance(x.ctx, context)}


class _Functional(ast.NodeTransformer):
    """What a JAX user does by hand: updates by `.at`, masks by `where`, loops by `fori_loop`."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.generic_visit(node)
        node.body = self.rolled(node.body, {argument.arg for argument in node.args.args})
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        is_masked_read = isinstance(node.slice, ast.Compare) and isinstance(node.ctx, ast.Load)
        return node.value if is_masked_read else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        old = ast.parse(ast.unparse(node.target), mode="eval").body
        return self.visit_Assign(ast.Assign([node.target], ast.BinOp(old, node.op, node.value)))

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        node.value, target = self.visit(node.value), node.targets[0]
        if not isinstance(target, ast.Subscript):
            return node
        array, value = ast.unparse(target.value), ast.unparse(node.value)
        if isinstance(target.slice, ast.Compare):
            text = f"np.where({ast.unparse(target.slice)}, {value}, {array})"
        else:
            text = f"{array}.at{ast.unparse(target)[len(array) :]}.set({value})"
        return ast.parse(f"{array} = {text}").body[0]

    def rolled(self, body: list[ast.stmt], bound: set[str]) -> list[ast.stmt]:
        statements = []
        for node in body:
            if not isinstance(node, ast.For):
                statements.append(node)
                bound = bound | _names([node], ast.Store)
                continue
            state = f"[{', '.join(sorted(_names(node.body, ast.Store) & bound))}]"
            loop = ast.parse(
                f"def _body(_i, _state, _range={ast.unparse(node.iter)}):\n"
                f"    {ast.unparse(node.target)} = _range.start + _i * _range.step\n"
                f"    {state} = _state\n"
                f"    return {state}\n"
                f"{state} = fori_loop(0, len({ast.unparse(node.iter)}), _body, {state})"
            ).body
            loop[0].body[2:2] = self.rolled(node.body, bound)
            statements += loop
        return statements


def for_jax(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Callable[[], Any]:
    """A call on these arguments, which are already on the device."""
    import jax

    jax.config.update("jax_enable_x64", True)
    tree = ast.parse(inspect.getsource(inspect.getmodule(function)))
    tree.body = [_Functional().visit(x) for x in tree.body if isinstance(x, ast.FunctionDef)]
    scope = {"np": jax.numpy, "fori_loop": jax.lax.fori_loop}
    exec(compile(ast.fix_missing_locations(tree), "<jax>", "exec"), scope)
    counts = [i for i, x in enumerate(arguments) if isinstance(x, int)]
    compiled = jax.jit(scope[function.__name__], static_argnums=counts)
    placed = [jax.numpy.asarray(x) if isinstance(x, np.ndarray) else x for x in arguments]
    return lambda: compiled(*placed).block_until_ready()
