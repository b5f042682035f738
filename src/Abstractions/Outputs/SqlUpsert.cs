using System.Linq.Expressions;

namespace DryadNet.Outputs;

/// <summary>An element, and whether DeleteWhen holds for it.</summary>
internal readonly record struct SqlChange<T>(T Element, bool Deletes);

/// <summary><see cref="UpsertOptions{T}"/> as plain data.</summary>
/// <param name="Keys">The names of the keys.</param>
/// <param name="NewerBy">The name of the version, if any.</param>
/// <param name="Flags">The members that DeleteWhen reads. If there is a DeleteWhen, the rows to write are <see cref="SqlChange{T}"/>s.</param>
internal sealed record SqlUpsert(string[] Keys, string? NewerBy, string[]? Flags)
{
    /// <summary>DeleteWhen becomes a part of the query, so that it is compiled and checked like any lambda.</summary>
    public static DryadOutput Output<T>(IQueryable<T> source, SqlTable table, UpsertOptions<T> upsert)
    {
        var target = new SqlTarget(table)
        {
            Upsert = new([.. upsert.Keys], upsert.NewerBy, upsert.DeleteWhen is null ? null : upsert.Flags()),
        };
        if (upsert.DeleteWhen is not { Parameters: [var element], Body: var deletes })
        {
            return new DryadOutput(source, target);
        }

        NewExpression change = Expression.New(typeof(SqlChange<T>).GetConstructors()[0], element, deletes);
        return new DryadOutput(source.Select(Expression.Lambda<Func<T, SqlChange<T>>>(change, element)), target);
    }
}
