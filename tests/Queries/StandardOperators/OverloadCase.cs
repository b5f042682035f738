using System.Linq.Expressions;
using System.Reflection;

namespace DryadNet.Tests.StandardOperators;

internal enum Expect
{
    /// <summary>LINQ's elements in LINQ's order, its value, or its very exception.</summary>
    Exact,

    /// <summary>LINQ's elements in any order.</summary>
    AnyOrder,

    /// <summary>As <see cref="Exact"/>, but the exception may come inside a DryadJobException.</summary>
    MayWrap,
}

/// <summary>A query over two inputs whose outermost operator is the overload under test.</summary>
internal abstract class OverloadCase(LambdaExpression query, string text)
{
    public string Text => text;

    public MethodInfo Overload
    {
        get
        {
            MethodInfo method = ((MethodCallExpression)(query.Body is UnaryExpression boxing ? boxing.Operand : query.Body)).Method;
            return method.IsGenericMethod ? method.GetGenericMethodDefinition() : method;
        }
    }

    public abstract void Run(DryadContext context);
}

internal sealed class OverloadCase<T>(
    Expression<Func<IQueryable<T>, IQueryable<T>, object?>> query,
    string text,
    Expect expect,
    T[][] inputs
) : OverloadCase(query, text)
{
    // More partitions than most inputs have elements, so that some are empty. Both counts give the same code to compile.
    private static readonly int[] PartitionCounts = [2, 9];

    public override void Run(DryadContext context)
    {
        Func<IQueryable<T>, IQueryable<T>, object?> run = query.Compile();
        bool takesOther = query.Body.ToString().Contains(query.Parameters[1].Name!, StringComparison.Ordinal);
        for (int i = 0; i < inputs.Length; i++)
        {
            T[] input = inputs[i];
            foreach (
                T[] other in takesOther
                    ?
                    [
                        [],
                        input,
                        inputs[(i + 1) % inputs.Length],
                        inputs[^1],
                    ]
                    : new T[][] { [] }
            )
            {
                Compare(context, run, input, other, ordered: expect is Expect.Exact or Expect.MayWrap);
            }
        }
    }

    private void Compare(DryadContext context, Func<IQueryable<T>, IQueryable<T>, object?> run, T[] input, T[] other, bool ordered)
    {
        Outcome expected = Outcome.Of(() => run(input.AsQueryable(), other.AsQueryable()), ordered);
        foreach (int partitions in PartitionCounts)
        {
            Outcome actual = Outcome.Of(() => run(context.From(input, partitions), context.From(other, (partitions % 3) + 2)), ordered);
            if ((expect == Expect.MayWrap ? actual.Unwrapped() : actual).Difference(expected) is { } difference)
            {
                Assert.Fail($"q = {Canonical.Show(input)} in {partitions} partitions, other = {Canonical.Show(other)}\n{difference}");
            }
        }
    }
}
