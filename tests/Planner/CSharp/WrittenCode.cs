using System.Collections;
using System.Globalization;
using System.Linq.Expressions;
using DryadNet.Planner.Compilation;
using DryadNet.Planner.CSharp;

namespace DryadNet.Planner.Tests;

/// <summary>Compiles lambdas through the writer, many at a time, and compares them with Expression.Compile.</summary>
internal static class WrittenCode
{
    private static readonly CodeCache Cache = new(capacity: 4, disk: null);

    public static Delegate[] Compile(params IReadOnlyList<LambdaExpression> lambdas)
    {
        var names = new TypeNames();
        var writer = new ExpressionWriter(names);
        var code = new CodeWriter();
        using (code.Block("internal static class Cases"))
        {
            foreach ((int i, LambdaExpression lambda) in lambdas.Index())
            {
                string parameters = string.Join(", ", lambda.Parameters.Select((p, n) => $"{names.Of(p.Type)} p{n}"));
                using (code.Block($"public static {names.Of(lambda.ReturnType)} Case{i}({parameters})"))
                {
                    string value = writer.Write(
                        lambda.Body,
                        code,
                        e => e is ParameterExpression p ? $"p{lambda.Parameters.IndexOf(p)}" : null
                    );

                    // The context must not leak in, and taking a reference holds the static type to exactly the tree's.
                    code.Line($"var result = {(i % 2 == 0 ? "checked" : "unchecked")}({value});");
                    code.Line($"ref {names.Of(lambda.Body.Type)} exact = ref result;");
                    code.Line("return exact;");
                }
            }
        }

        Type cases = Cache.Get(names.Prologue() + code, names.Assemblies).Assembly.GetType("DryadNet.Generated.Cases");
        return [.. lambdas.Select((lambda, i) => cases.GetMethod($"Case{i}").CreateDelegate(lambda.Type))];
    }

    public static void AssertSame<T>(IEnumerable<T> inputs, params IReadOnlyList<Expression<Func<T, object>>> lambdas)
    {
        foreach ((Expression<Func<T, object>> lambda, Delegate written) in lambdas.Zip(Compile(lambdas)))
        {
            Func<T, object> expected = lambda.Compile();
            foreach (T input in inputs)
            {
                (string wanted, string actual) = (Outcome(() => expected(input)), Outcome(() => ((Func<T, object>)written)(input)));

                // Compile forgets to narrow some small integers, such as a negated short; there the interpreter is right.
                if (wanted != actual && Outcome(() => lambda.Compile(preferInterpretation: true)(input)) != actual)
                {
                    Assert.Fail($"{lambda} for {input}: expected {wanted}, but got {actual}");
                }
            }
        }
    }

    private static string Outcome(Func<object> run)
    {
        try
        {
            return Show(run());
        }
        catch (Exception exception)
        {
            return $"a thrown {exception.GetType().Name}";
        }
    }

    private static string Show(object? value) =>
        value switch
        {
            null => "null",
            decimal number => $"{number} {decimal.IsNegative(number)}",
            IEnumerable items and not string => $"{value.GetType()} [{string.Join(", ", items.Cast<object>().Select(Show))}]",
            _ => $"{value.GetType()} {Convert.ToString(value, CultureInfo.InvariantCulture)}",
        };
}
