using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Operators;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Delta;

/// <summary>
/// Turns an upsert into a query, so that it has the engine's joins, spilling and parallelism. It keeps one element for each key, joins those
/// with the table's key columns, and yields the rows to drop, gathered by file, and the elements to write.
/// </summary>
internal static class UpsertQuery
{
    private const int MostKeys = 8;

    // A stage with a fixed number of partitions uses every slot, however few its rows. Each of these rows makes a file be copied.
    private const int FilePartitions = 256;

    public static (IQueryable Steps, DeltaWrite Write) Of<T>(
        IDryadProvider provider,
        Expression source,
        DeltaWrite write,
        UpsertOptions<T> upsert
    )
    {
        Member[] members = RecordMap.Readable(typeof(T));
        Member[] keys = [.. upsert.Keys.Select(name => Find(members, name, write))];
        Member? newerBy = upsert.NewerBy is null ? null : Find(members, upsert.NewerBy, write);
        int[] found = ColumnNames.Find(members.Select(member => member.Column), write.Old?.Schema.Names ?? []);
        bool IsNew(Member member) => write.Old is not null && found[Array.IndexOf(members, member)] < 0;
        if (keys.Length > MostKeys || Array.Exists(keys, IsNew))
        {
            throw new DryadPlanException(
                $"Cannot upsert into '{write.Uri}': "
                    + (
                        keys.Length > MostKeys
                            ? $"an upsert has at most {MostKeys} keys."
                            : $"the table has no column for the key {Array.Find(keys, IsNew)}."
                    )
            );
        }

        // A flag that only marks deletions does not become a column.
        var flags = upsert.Flags();
        write = write with
        {
            Keys = Array.ConvertAll(keys, key => key.Name),
            Ignored =
            [
                .. members.Where(member => IsNew(member) && member != newerBy && flags.Contains(member.Name)).Select(member => member.Name),
            ],
        };
        var sink = new DeltaSink(write, typeof(T));
        int[] places = ColumnNames.Find(members.Select(member => member.Column), sink.Table.Schema.Names);
        DeltaField Column(Member member) => sink.Table.Schema.Fields[places[Array.IndexOf(members, member)]];

        ParameterExpression element = Expression.Parameter(typeof(T), "element");
        Expression Stored(Member member) =>
            member.Info is null ? element
            : member.ValueType == typeof(decimal) || member.ValueType == typeof(DateTime) || member.ValueType == typeof(DateTimeOffset)
                ? Expression.Call(
                    typeof(UpsertValues),
                    nameof(UpsertValues.AsStored),
                    [member.Type],
                    Expression.MakeMemberAccess(element, member.Info),
                    Expression.Constant(Column(member).Type)
                )
            : Expression.MakeMemberAccess(element, member.Info);

        Type version =
            newerBy is null ? typeof(bool?)
            : newerBy.Type.IsValueType ? typeof(Nullable<>).MakeGenericType(newerBy.ValueType)
            : newerBy.Type;
        Type rowType = typeof(KeyRow<,,,,,,,,>).MakeGenericType(
            [version, .. Enumerable.Range(0, MostKeys).Select(i => i < keys.Length ? keys[i].Type : typeof(bool?))]
        );
        ParameterExpression row = Expression.Parameter(rowType, "row");
        LambdaExpression key = Expression.Lambda(Together([.. keys.Select(member => NotNull(Stored(member), member.Name))]), element);
        string?[] columns =
        [
            newerBy is null || IsNew(newerBy) ? null : Column(newerBy).Name,
            .. Enumerable.Range(0, MostKeys).Select(i => i < keys.Length ? Column(keys[i]).Name : null),
        ];
        IQueryable steps = Generics.Call<IQueryable>(
            typeof(UpsertQuery),
            nameof(Steps),
            [typeof(T), rowType, key.ReturnType, version],
            provider,
            provider.CreateQuery<T>(source),
            write.Old,
            columns,
            key,
            newerBy is null ? null : Expression.Lambda(Expression.Convert(Stored(newerBy), version), element),
            upsert.DeleteWhen ?? (_ => false),
            Expression.Lambda(Together([.. keys.Select((_, i) => Expression.Property(row, $"Key{i}"))]), row),
            Expression.Lambda(Expression.Property(row, "Version"), row)
        );
        Member gatheredBy = sink.PartitionBy is [var first, ..] ? Array.Find(members, member => member.Name == first)! : keys[0];
        return (Gather((IQueryable<UpsertStep<T>>)steps, sink, gatheredBy), write);
    }

    private static Expression NotNull(Expression value, string name) =>
        value.Type.IsValueType && Nullable.GetUnderlyingType(value.Type) is null
            ? value
            : Expression.Call(typeof(UpsertValues), nameof(UpsertValues.Required), [value.Type], value, Expression.Constant(name));

    private static Member Find(Member[] members, string name, DeltaWrite write)
    {
        Member member = UpsertMembers.Find(members, name, write.Uri);
        return Types.IsScalar(member.Type) && member.ValueType.IsAssignableTo(typeof(IComparable))
            ? member
            : throw new DryadPlanException(
                $"Cannot upsert into '{write.Uri}' by {member}. Use a member that is text, a number, an enum, a Guid, a date or a time."
            );
    }

    /// <summary>One value, or nested pairs of several.</summary>
    private static Expression Together(Expression[] values) =>
        values.Aggregate(
            (left, right) => Expression.New(typeof(ValueTuple<,>).MakeGenericType(left.Type, right.Type).GetConstructors()[0], left, right)
        );

    private static Expression<Func<TFrom, TTo>> Inline<TFrom, TTo>(Expression<Func<TFrom, TTo>> template) =>
        (Expression<Func<TFrom, TTo>>)new CompiledCalls().Visit(template);

    private static IQueryable<UpsertStep<T>> Steps<T, TRow, TKey, TVersion>(
        IDryadProvider provider,
        IQueryable<T> source,
        DeltaTable? table,
        string?[] columns,
        Expression<Func<T, TKey>> key,
        Expression<Func<T, TVersion>>? version,
        Expression<Func<T, bool>> deletes,
        Expression<Func<TRow, TKey>> rowKey,
        Expression<Func<TRow, TVersion>> rowVersion
    )
    {
        Expression<Func<T, TVersion>> versionOf = version ?? (_ => default!);
        IQueryable<IGrouping<TKey, Change<T, TKey, TVersion>>> byKey = source
            .Select(
                Inline(
                    (T element) =>
                        new Change<T, TKey, TVersion>(
                            key.Compile()(element),
                            versionOf.Compile()(element),
                            deletes.Compile()(element),
                            element
                        )
                )
            )
            .GroupBy(change => change.Key);
        IQueryable<Change<T, TKey, TVersion>> changes = version is null
            ? byKey.Select(group => group.Last())
            : byKey.Select(group => group.Aggregate((kept, next) => UpsertValues.Compare(next.Version, kept.Version) >= 0 ? next : kept));
        if (table is null)
        {
            return changes.AsUnordered().Select(change => new UpsertStep<T>(null, 0, change.Element, !change.Deletes));
        }

        IQueryable<Stored<TKey, TVersion>> rows = provider
            .CreateQuery<TRow>(new QueryRoot(provider, new DeltaSource<TRow>(table) { Columns = columns }, typeof(TRow)))
            .WithSource()
            .Select(
                Inline(
                    (Sourced<TRow> row) =>
                        new Stored<TKey, TVersion>(rowKey.Compile()(row.Value), rowVersion.Compile()(row.Value), row.Uri, row.Position - 1)
                )
            );

        // An element that meets several rows with its key replaces each of them, as MERGE does.
        return changes
            .LeftJoin(
                rows,
                change => change.Key,
                row => row.Key,
                (change, row) =>
                    new
                    {
                        change,
                        row.File,
                        row.Row,
                        Applies = UpsertValues.Compare(change.Version, row.Version) >= 0,
                    }
            )
            .AsUnordered()
            .Select(pair => new UpsertStep<T>(
                pair.Applies ? pair.File : null,
                pair.Row,
                pair.change.Element,
                pair.Applies && !pair.change.Deletes
            ));
    }

    private static IQueryable<UpsertStep<T>> Gather<T>(IQueryable<UpsertStep<T>> steps, DeltaSink sink, Member by)
    {
        ParameterExpression step = Expression.Parameter(typeof(UpsertStep<T>), "step");
        Expression element = Expression.Property(step, nameof(UpsertStep<>.Element));
        IQueryable<UpsertStep<T>> elements = Generics.Call<IQueryable<UpsertStep<T>>>(
            typeof(UpsertQuery),
            nameof(Place),
            [typeof(UpsertStep<T>), by.Type],
            sink.Unfilled.Length == 0
                ? steps.Select(each => new UpsertStep<T>(null, 0, each.Element, each.Writes))
                : steps.Select(each => new UpsertStep<T>(null, 0, each.Element, each.Writes && each.File == null)),
            Expression.Lambda(by.Info is null ? element : Expression.MakeMemberAccess(element, by.Info), step),
            sink.PartitionBy.Length > 0
        );
        IQueryable<UpsertStep<T>> drops = steps.Where(each => each.File != null).HashPartition(each => each.File, FilePartitions);

        // Only where a row keeps some of its columns does the element go to its file.
        drops = sink.Unfilled.Length > 0 ? drops : drops.Select(drop => new UpsertStep<T>(drop.File, drop.Row, default!, false));
        return sink.Old is null ? elements : drops.Concat(elements).AsUnordered();
    }

    /// <summary>Brings new rows together by folder, or by ranges of their key, which keeps the new files few and their statistics narrow.</summary>
    private static IQueryable<T> Place<T, TKey>(IQueryable<T> rows, Expression<Func<T, TKey>> key, bool isFolder) =>
        isFolder ? rows.HashPartition(key) : rows.RangePartition(key, comparer: StringComparer.Ordinal as IComparer<TKey>);

    internal readonly record struct Change<T, TKey, TVersion>(TKey Key, TVersion Version, bool Deletes, T Element);

    internal readonly record struct Stored<TKey, TVersion>(TKey Key, TVersion Version, string? File, long Row);

    /// <summary>The columns of the table that the join reads. Members beyond the keys have no column.</summary>
    internal sealed record KeyRow<TVersion, T0, T1, T2, T3, T4, T5, T6, T7>(
        TVersion Version,
        T0 Key0,
        T1 Key1,
        T2 Key2,
        T3 Key3,
        T4 Key4,
        T5 Key5,
        T6 Key6,
        T7 Key7
    );

    /// <summary>Replaces <c>lambda.Compile()</c>, on a local variable, by the lambda itself, which the planner then inlines.</summary>
    private sealed class CompiledCalls : ExpressionVisitor
    {
        protected override Expression VisitMethodCall(MethodCallExpression node) =>
            node
                is
            {
                Method.Name: nameof(LambdaExpression.Compile),
                Object: MemberExpression { Member: FieldInfo local, Expression: ConstantExpression closure }
            }
                ? (Expression)local.GetValue(closure.Value)!
                : base.VisitMethodCall(node);
    }
}
