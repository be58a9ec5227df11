# Evaluates each line of standard input and prints its value.

function seconds(formula, operands, calls)
    kept = Ref(formula(operands...))
    @elapsed for _ in 1:calls
        kept[] = formula(operands...)
    end
end

for line in eachline()
    println(include_string(Main, line))
    flush(stdout)
end
