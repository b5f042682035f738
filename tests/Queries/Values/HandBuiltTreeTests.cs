using System.Linq.Expressions;
using static System.Linq.Expressions.Expression;

namespace DryadNet.Tests.Values;

/// <summary>Trees that predicate builders and other libraries make, and no compiler does.</summary>
public sealed class HandBuiltTreeTests
{
    private static readonly int[] Numbers = [.. Enumerable.Range(0, 20)];
    private static readonly ParameterExpression N = Parameter(typeof(int), "n");

    [Fact]
    public void PredicateInvokedInsideItself_KeepsItsOwnParameter()
    {
        Expression<Func<(int, string), bool>> large = pair => pair.Item1 > 15;
        var either = Lambda<Func<(int, string), bool>>(OrElse(large.Body, Invoke(large, large.Parameters)), large.Parameters);
        Linq.Same(Numbers, q => q.Select(n => ValueTuple.Create(n, "a")).Where(either));
    }

    [Fact]
    public void ParameterDeclaredAgain_HidesTheOuterOne()
    {
        ParameterExpression item = Parameter(typeof(int), "item");
        var difference = Lambda<Func<int, int, int>>(Invoke(Lambda(Subtract(N, item), N), Constant(100)), N, item);
        Linq.Same(Numbers, q => q.SelectMany(n => new[] { n }, difference));
        Linq.Same(Numbers, q => q.Select(Of(Add(Invoke(Lambda(Multiply(N, N), N), Increment(N)), N))));
    }

    [Fact]
    public void BlockUsedTwice_HasALabelForEachUse()
    {
        Expression block = ReturnsEarly(Equal(N, Constant(1)), Constant(9), N);
        Linq.Same(Numbers, q => q.Select(Of(Block(block, block))));
    }

    [Fact]
    public void AssignedParameter_LeavesTheElementAsItWas()
    {
        Linq.Same(Numbers, q => q.Where(Lambda<Func<int, bool>>(GreaterThan(AddAssign(N, Constant(5)), Constant(20)), N)));
        Linq.Same(Numbers, q => q.OrderBy(Of(Negate(PreIncrementAssign(N)))));
    }

    [Fact]
    public void AggregateAfterAnEarlyReturn_DoesNotThrow()
    {
        Expression<Func<IGrouping<int, int>, int>> sum = g => g.Sum(n => 100 / n);
        Expression guarded = ReturnsEarly(Equal(Property(sum.Parameters[0], "Key"), Constant(0)), Constant(0), sum.Body);
        Linq.Same(Numbers, q => q.GroupBy(n => n % 3).Select(sum.Update(guarded, sum.Parameters)));
    }

    [Fact]
    public void SubqueryInACatchBlock_SeesTheException() =>
        Linq.Same(
            Numbers,
            q =>
            {
                Expression<Func<Exception, int>> count = e => q.Count(n => n == e.HResult % 2 + 3);
                return q.Select(Of(TryCatch(Divide(Constant(90), N), Catch(count.Parameters[0], count.Body))));
            }
        );

    private static Expression<Func<int, int>> Of(Expression body) => Lambda<Func<int, int>>(body, N);

    private static BlockExpression ReturnsEarly(Expression test, Expression early, Expression late)
    {
        LabelTarget end = Label(typeof(int));
        return Block(IfThen(test, Return(end, early)), Label(end, late));
    }
}
