using System.ComponentModel.DataAnnotations.Schema;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using DryadNet.Storage.Mapping;
using DryadNet.Storage.Parquet;

namespace DryadNet.Storage.Delta;

/// <summary>
/// Turns elements into rows with exactly a table's physical names and types, for the Parquet writer. The rows are of classes that are
/// emitted for the purpose. The members must have passed <see cref="SchemaFit"/>.
/// </summary>
internal sealed class StoredRows
{
    private readonly ModuleBuilder _module = AssemblyBuilder
        .DefineDynamicAssembly(new AssemblyName("DryadNet.DeltaRows"), AssemblyBuilderAccess.RunAndCollect)
        .DefineDynamicModule("rows");
    private readonly ParameterExpression _seen = Expression.Parameter(typeof(SeenValues));
    private int _classes;

    /// <summary>A delegate from an element and a <see cref="SeenValues"/> to its row.</summary>
    public static Delegate Compile(Type element, Member[] members, StructType schema)
    {
        var rows = new StoredRows();
        ParameterExpression given = Expression.Parameter(element);
        Expression row = rows.Struct(given, members, schema, "");
        if (!element.IsValueType && members[0].Info is not null)
        {
            row = Expression.Condition(
                IsNull(given),
                Refuse("A null element cannot be written as a row. Filter out nulls first.", row.Type),
                row
            );
        }

        return Expression.Lambda(row, given, rows._seen).Compile();
    }

    /// <summary>A value that is not null, as the column's <see cref="PrimitiveType.ClrType"/>.</summary>
    public static Expression Scalar(Expression value, PrimitiveType column, string path)
    {
        Type stored = column.ClrType!;
        if (stored == typeof(string) && value.Type != stored)
        {
            return Expression.Invoke(Expression.Constant(ValueFormatter.Strings(value.Type)), Expression.Convert(value, typeof(object)));
        }

        if (value.Type == typeof(DateTime) && stored != value.Type)
        {
            return stored == typeof(DateOnly) ? Call(nameof(Day), [], value, Expression.Constant(path)) : Call(nameof(Instant), [], value);
        }

        value = value.Type.IsEnum ? Expression.Convert(value, Enum.GetUnderlyingType(value.Type)) : value;
        return value.Type == stored
            ? value
            : Call(nameof(Number), [value.Type, stored], value, Expression.Constant($"'{path}' ({column})"));
    }

    /// <summary>A time that is neither UTC nor local counts as UTC, as it does when it is read into a DateTimeOffset.</summary>
    public static DateTimeOffset Instant(DateTime time) =>
        new((time.Kind == DateTimeKind.Local ? time.ToUniversalTime() : time).Ticks, TimeSpan.Zero);

    private static DateOnly Day(DateTime time, string path) =>
        time.TimeOfDay == TimeSpan.Zero
            ? DateOnly.FromDateTime(time)
            : throw new DryadException(
                FormattableString.Invariant(
                    $"Cannot write {time:O} to the date column '{path}', which would lose its time of day. Select its Date."
                )
            );

    private static TTo Number<TFrom, TTo>(TFrom value, string column)
        where TFrom : System.Numerics.INumberBase<TFrom>
        where TTo : System.Numerics.INumberBase<TTo>
    {
        try
        {
            return TTo.CreateChecked(value);
        }
        catch (OverflowException e)
        {
            throw new DryadException(
                FormattableString.Invariant(
                    $"Cannot write {value} to the column {column}, which cannot hold it. Filter it out, or widen the column."
                ),
                e
            );
        }
    }

    private static T Noted<T>(T value, SeenValues seen)
        where T : System.Numerics.INumberBase<T>
    {
        seen.HasNaN |= T.IsNaN(value);
        return value;
    }

    private static TTo[] Items<TFrom, TTo>(IEnumerable<TFrom> items, Func<TFrom, TTo> convert) => [.. items.Select(convert)];

    private static Dictionary<TKey, TValue> Entries<TFromKey, TFromValue, TKey, TValue>(
        IEnumerable<KeyValuePair<TFromKey, TFromValue>> entries,
        Func<TFromKey, TKey> key,
        Func<TFromValue, TValue> value
    )
        where TKey : notnull => entries.ToDictionary(entry => key(entry.Key), entry => value(entry.Value));

    private static T Checked<T>(T value)
    {
        ReadBack.RowCheck<T>()?.Invoke(value);
        return value;
    }

    private static MethodCallExpression Call(string method, Type[] types, params Expression[] arguments) =>
        Expression.Call(typeof(StoredRows), method, types, arguments);

    private static Expression IsNull(Expression value) =>
        value.Type.IsValueType
            ? Expression.Not(Expression.Property(value, "HasValue"))
            : Expression.ReferenceEqual(value, Expression.Constant(null));

    private static UnaryExpression Refuse(string message, Type type) =>
        Expression.Throw(Expression.Invoke(Expression.Constant(() => new DryadException(message))), type);

    private BlockExpression Value(Expression given, DeltaType type, bool isNullable, string path)
    {
        ParameterExpression held = Expression.Variable(given.Type);
        bool isOptional = Nullable.GetUnderlyingType(given.Type) is not null;
        Expression stored = Present(isOptional ? Expression.Property(held, "Value") : held, type, path);
        if (isOptional || !given.Type.IsValueType)
        {
            Type result = isNullable && stored.Type.IsValueType ? typeof(Nullable<>).MakeGenericType(stored.Type) : stored.Type;
            stored = Expression.Condition(
                IsNull(held),
                isNullable
                    ? Expression.Default(result)
                    : Refuse(
                        $"Cannot write a null to '{path}', which the Delta table declares NOT NULL. Filter it out, or replace it with ??.",
                        result
                    ),
                Expression.Convert(stored, result)
            );
        }

        return Expression.Block([held], Expression.Assign(held, given), stored);
    }

    private Expression Present(Expression value, DeltaType type, string path)
    {
        if (StandIn.For(value.Type) is { } standIn)
        {
            value = Expression.Invoke(Expression.Property(Expression.Constant(standIn), nameof(StandIn<,>.Store)), value);
        }

        Type? item = type is PrimitiveType ? null : Types.ItemOf(value.Type);
        Expression items = item is null ? value : Expression.Convert(value, typeof(IEnumerable<>).MakeGenericType(item));
        switch (type)
        {
            case PrimitiveType column:
                Expression scalar = Scalar(value, column, path);
                return Types.IsFloat(scalar.Type) ? Call(nameof(Noted), [scalar.Type], scalar, _seen) : scalar;
            case ArrayType array:
                LambdaExpression element = Each(item!, array.Element, array.ContainsNull, path + "[]");
                return Call(nameof(Items), [item!, element.ReturnType], items, element);
            case MapType map:
                LambdaExpression key = Each(item!.GenericTypeArguments[0], map.Key, isNullable: false, path + ".key");
                LambdaExpression entry = Each(item.GenericTypeArguments[1], map.Value, map.ValueContainsNull, path + ".value");
                return Call(nameof(Entries), [.. item.GenericTypeArguments, key.ReturnType, entry.ReturnType], items, key, entry);
            default:
                return Struct(value, RecordMap.Readable(value.Type), (StructType)type, path + ".");
        }
    }

    private LambdaExpression Each(Type given, DeltaType type, bool isNullable, string path)
    {
        ParameterExpression item = Expression.Parameter(given);
        return Expression.Lambda(Value(item, type, isNullable, path), item);
    }

    private BlockExpression Struct(Expression given, Member[] members, StructType type, string path)
    {
        ParameterExpression owner = Expression.Variable(given.Type);
        TypeBuilder builder = _module.DefineType($"Row{_classes++}", TypeAttributes.Public | TypeAttributes.Sealed);
        var values = new List<Expression>();
        foreach (
            (int place, Member member) in ColumnNames
                .Find(members.Select(member => member.Column), type.Names)
                .Zip(members)
                .OrderBy(pair => pair.First)
        )
        {
            DeltaField field = type.Fields[place];
            Expression value = Value(
                member.Info is null ? owner : Expression.MakeMemberAccess(owner, member.Info),
                field.Type,
                field.IsNullable,
                path + field.Name
            );
            builder
                .DefineField($"Field{values.Count}", value.Type, FieldAttributes.Public)
                .SetCustomAttribute(
                    new CustomAttributeBuilder(
                        typeof(ColumnAttribute).GetConstructor([typeof(string)])!,
                        [field.PhysicalName],
                        [typeof(ColumnAttribute).GetProperty(nameof(ColumnAttribute.TypeName))!],
                        [field.Type.All().Last().ToString()]
                    )
                );
            values.Add(value);
        }

        Type row = builder.CreateType();
        return Expression.Block(
            [owner],
            Expression.Assign(owner, members[0].Info is null ? given : Call(nameof(Checked), [given.Type], given)),
            Expression.MemberInit(Expression.New(row), values.Select((value, i) => Expression.Bind(row.GetField($"Field{i}")!, value)))
        );
    }
}

/// <summary>What a file's footer does not say of its values.</summary>
internal sealed class SeenValues
{
    public bool HasNaN { get; set; }
}
