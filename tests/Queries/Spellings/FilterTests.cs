using System.Linq.Expressions;

namespace DryadNet.Tests.Spellings;

/// <summary>However a filter is put together, the source is told what the plain one would tell it.</summary>
public sealed class FilterTests(OrderFiles files) : IClassFixture<OrderFiles>
{
    [Fact]
    public void OptionalFilters_ArePushedForTheValuesThatAreGiven_WithOneCode()
    {
        Assert.Equal("", files.Pushed(Filter(null, null)));
        Assert.Equal("Id == 7", files.Pushed(Filter(7, "")));
        Assert.Equal("Id == 7 and Note == a", files.Pushed(Filter(7, "a")));
        Assert.Equal(Code(Filter(null, null)), Code(Filter(7, "a")));

        static Expression<Func<Order, bool>> Filter(int? id, string note) =>
            o => (id == null || o.Id == id) && (string.IsNullOrEmpty(note) || o.Note == note);
        string Code(Expression<Func<Order, bool>> filter) => files.Orders.Where(filter).Explain(ExplainFormat.Code);
    }

    [Theory]
    [InlineData(null, "")]
    [InlineData(7L, "Id >= 7 and Id <= 7 and Id == 7")]
    [InlineData(1L << 40, "")]
    public void OptionalFilter_InOtherSpellings(long? id, string pushed) =>
        Assert.Equal(
            pushed,
            files.Pushed(o => (!id.HasValue || o.Id >= id.Value) && (id == null ? true : o.Id <= id) && o.Id == (id ?? o.Id))
        );

    [Fact]
    public void KnownPartThatThrows_ThrowsOnlyWhenARowReachesIt()
    {
        int? none = null;
        foreach (int least in (int[])[0, 1000])
        {
            Assert.Equal($"Id >= {least}", files.Pushed(o => o.Id >= least && (none.Value > 0 || o.Id == 3)));
        }
    }

    [Fact]
    public void Enum_IsComparedInTheSource()
    {
        Stage? stage = Stage.Paid;
        Assert.Equal("Stage == Paid and Stage < Sent", files.Pushed(o => (stage == null || o.Stage == stage) && o.Stage < Stage.Sent));
    }

    [Fact]
    public void InvokedPredicates_ReadOnlyTheirColumnsAndArePushed()
    {
        int shop = 2;
        Expression<Func<Order, bool>> all = o => true,
            late = o => o.Id > 350,
            ofShop = o => o.Shop == shop;
        Expression<Func<int, bool>> small = id => id < 390;
        Expression<Func<Order, bool>> built = Join(Join(all, late, Expression.AndAlso), ofShop, Expression.And);
        Assert.Equal("Id > 350 and Shop == 2", files.Pushed(built));
        Assert.Contains("columns [Id, Shop]", files.Orders.Where(built).Select(o => o.Id).Explain());
        Assert.Equal("(Id > 350 or Shop == 2)", files.Pushed(Join(Join(o => false, late, Expression.OrElse), ofShop, Expression.Or)));
        Assert.Equal("Id > 350 and Id < 390", files.Pushed(o => late.Compile()(o) && small.Compile().Invoke(o.Id)));
    }

    [Fact]
    public void PredicatesJoinedWithoutShortCircuit_StillThrow() =>
        Assert.Equal("", files.Pushed(Join(o => o.Id > 0, o => 10 / o.Id > 1, Expression.And)));

    [Fact]
    public void InvokedLambda_ChangesOnlyItsOwnCopy()
    {
        (ParameterExpression outer, ParameterExpression inner) = (Expression.Parameter(typeof(int)), Expression.Parameter(typeof(int)));
        Expression call = Expression.Invoke(Expression.Lambda(Expression.PreIncrementAssign(inner), inner), outer);
        files.Check(orders => orders.Select(o => o.Id).Select(Expression.Lambda<Func<int, int>>(Expression.Multiply(call, outer), outer)));
    }

    private static Expression<Func<Order, bool>> Join(
        Expression<Func<Order, bool>> left,
        Expression<Func<Order, bool>> right,
        Func<Expression, Expression, Expression> join
    ) => Expression.Lambda<Func<Order, bool>>(join(left.Body, Expression.Invoke(right, left.Parameters)), left.Parameters);
}
