using DryadNet.Jobs;

namespace DryadNet.Planner.Logical;

/// <summary>A column with a value that was computed earlier than LINQ would, or with what computing it threw.</summary>
internal sealed class EarlyValue(Column state)
{
    /// <summary>The value, or the default one if it threw.</summary>
    public Expression Value => state.Member(nameof(GuardedState<>.State));

    /// <summary>The value, or the exception again.</summary>
    public Expression Checked => state.Member(nameof(GuardedState<>.Checked));

    public static EarlyValue Of(Relation rows, Expression value)
    {
        rows.Prepare(ref value);
        System.Reflection.ConstructorInfo guarded = typeof(GuardedState<>).MakeGenericType(value.Type).GetConstructors()[0];
        Column error = Expression.Variable(typeof(Exception), "error");
        Expression attempt = Expression.TryCatch(
            Expression.New(guarded, value, Expression.Constant(null, typeof(Failure))),
            Expression.Catch(
                error,
                Expression.New(guarded, Expression.Default(value.Type), Trees.Call(typeof(Failure), nameof(Failure.From), null, error))
            )
        );
        return new EarlyValue(rows.ColumnOf(attempt, name: "key"));
    }

    public Expression HasFailedOr(Expression? other) =>
        state.Member(nameof(GuardedState<>.Error)).IsNotNull() is var failed && other is null ? failed : Expression.OrElse(other, failed);
}
