using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Outputs;
using DryadNet.Planner.Expressions;
using DryadNet.Storage.Mapping;
using DryadNet.Storage.Untyped;
using DryadNet.Vertex;

namespace DryadNet.Queries;

/// <summary>Carries an upsert of <see cref="DryadRow"/> over to the emitted class that is written in their place.</summary>
internal static class RowUpserts
{
    /// <summary>The output's rows, and its options if it is an upsert.</summary>
    public static (Expression Rows, UpsertOptions<DryadRow>? Upsert) Of(OutputTarget target, Expression source) =>
        (target, source) switch
        {
            // UpsertSql has made DeleteWhen the last step of the query.
            (SqlTarget { Upsert: { Flags: not null } sql }, MethodCallExpression { Arguments: [var rows, var selector] })
                when selector.AsLambda() is { Body: NewExpression { Arguments: [_, var deletes] } } change => (
                rows,
                new(sql.Keys) { NewerBy = sql.NewerBy, DeleteWhen = Expression.Lambda<Func<DryadRow, bool>>(deletes, change.Parameters) }
            ),
            (SqlTarget { Upsert: { } sql }, _) => (source, new(sql.Keys) { NewerBy = sql.NewerBy }),
            _ => (source, (target as DeltaTarget)?.Upsert as UpsertOptions<DryadRow>),
        };

    public static DryadOutput Output(IQueryable records, OutputTarget target, UpsertOptions<DryadRow> upsert) =>
        Generics.Call<DryadOutput>(typeof(RowUpserts), nameof(Typed), [records.ElementType], records, target, upsert);

    private static DryadOutput Typed<T>(IQueryable<T> records, OutputTarget target, UpsertOptions<DryadRow> upsert)
    {
        var typed = new UpsertOptions<T>(upsert.Keys)
        {
            NewerBy = upsert.NewerBy,
            DeleteWhen = upsert.DeleteWhen is { } test ? Over<T>(test) : null,
        };
        return target is SqlTarget sql
            ? DryadOutput.UpsertSql(records, sql.Table, typed)
            : DryadOutput.UpsertDelta(records, ((DeltaTarget)target).Uri, typed);
    }

    /// <summary>
    /// The test of a row that is made of just the fields which it names. An upsert takes a member that DeleteWhen reads for a flag, which
    /// needs no column.
    /// </summary>
    private static Expression<Func<T, bool>> Over<T>(Expression<Func<DryadRow, bool>> test)
    {
        Member[] members = RecordMap.Readable(typeof(T));
        var all = RowColumns.Named(Array.ConvertAll(members, member => member.Column));
        ParameterExpression element = Expression.Parameter(typeof(T), "element");
        Expression body = test.Body.Replace(node =>
            node is MethodCallExpression { Arguments: [var name] } call
            && call.Object == test.Parameters[0]
            && name.Type == typeof(string)
            && name.FreeColumns().Count == 0
                ? call.Update(RowOf(all.Require((string)CapturedValue.Evaluate(name)!)), call.Arguments)
                : null
        );
        return body.FreeColumns().Contains(test.Parameters[0])
            ? throw new DryadPlanException(
                "DeleteWhen can read a DryadRow only by Get or the indexer, with a constant name. Compute a column for it first."
            )
            : Expression.Lambda<Func<T, bool>>(body, element);

        Expression RowOf(int index) =>
            RowSource.Row(new RowColumns([all[index]]), [Expression.Field(element, (FieldInfo)members[index].Info!)]);
    }
}
