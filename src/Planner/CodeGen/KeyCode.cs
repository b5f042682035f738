namespace DryadNet.Planner.CodeGen;

/// <summary>Code for the equality, hash, order and sort prefix of keys.</summary>
internal sealed class KeyCode(Scope scope, string origin)
{
    public static bool PrefixDecides(IReadOnlyList<SortKey> keys) =>
        keys is [{ Comparer: null, Column.Type: var type }] && HasPrefix(type) && type != typeof(decimal);

    /// <param name="keys">The key.</param>
    /// <param name="value">Code for each of its columns.</param>
    /// <param name="routes">Whether other processes must agree with it.</param>
    public string Hash(IReadOnlyList<KeyColumn> keys, Func<Column, string> value, bool routes) =>
        keys.Count == 0
            ? "0UL"
            : keys.Select(key => Hash(key, value(key.Column), routes)).Aggregate((hash, next) => $"StableHash.Combine({hash}, {next})");

    public string Equal(IReadOnlyList<KeyColumn> keys, Func<int, string> left, Func<int, string> right) =>
        keys.Count == 0
            ? "true"
            : string.Join(
                " && ",
                keys.Select(
                    (key, i) =>
                        key.Comparer is not null || !Effects.IsBuiltIn(key.Column.Type) ? $"{ComparerOf(key)}.Equals({left(i)}, {right(i)})"
                        : key.Column.Type == typeof(Utf8Text) || key.Column.Type == typeof(double) || key.Column.Type == typeof(float)
                            ? $"{left(i)}.Equals({right(i)})"
                        : Equalities.KeysDecide(key.Column.Type) ? $"{left(i)} == {right(i)}"
                        : $"Nullable.Equals({left(i)}, {right(i)})"
                )
            );

    /// <summary>Statements that return the order of two keys.</summary>
    public void ReturnOrder(IReadOnlyList<SortKey> keys, Func<Column, string> left, Func<Column, string> right)
    {
        for (int i = 0; i < keys.Count; i++)
        {
            (SortKey key, Type type) = (keys[i], keys[i].Column.Type);
            string pair = key.Descending ? $"{right(key.Column)}, {left(key.Column)}" : $"{left(key.Column)}, {right(key.Column)}";
            string order =
                type == typeof(Utf8Text) ? $"Utf8Order.Compare({pair})"
                : IsOrdinal(key) ? $"string.CompareOrdinal({pair})"
                : type == typeof(string) && key.Comparer is null ? $"(string.Equals({pair}) ? 0 : string.Compare({pair}))"
                : key.Comparer is null ? $"{TypeOf(typeof(Comparer<>), type)}.Default.Compare({pair})"
                : $"(({TypeOf(typeof(IComparer<>), type)}){scope.Write(key.Comparer, origin)}).Compare({pair})";
            scope.Code.Line(i == keys.Count - 1 ? $"return {order};" : $"if ({order} is var order{i} and not 0) return order{i};");
        }
    }

    /// <summary>Code for a key as a long that is equal exactly when the key is, or null if it is no integer.</summary>
    public static string? AsInteger(KeyColumn key, string value) =>
        key.Comparer is not null ? null
        : key.Column.Type == typeof(DateOnly) ? $"{value}.DayNumber"
        : Type.GetTypeCode(key.Column.Type) is >= TypeCode.Char and <= TypeCode.UInt64 ? $"unchecked((long){value})"
        : null;

    /// <summary>Which part of a join's key can address its table, if any. Rows that it rules out must have no user code to run.</summary>
    public static int? IntegerPart(PartitionJoinNode join) =>
        join.Left.Keys.All(key => key.Comparer is null && Effects.IsBuiltIn(key.Column.Type))
        && join.Left.Keys.ToList().FindIndex(key => AsInteger(key, "") is not null) is >= 0 and var part
            ? part
            : null;

    /// <summary>Code for the <see cref="Tie"/> of rows that have the same prefix for a key.</summary>
    public static string TieOf(SortKey key, bool isLast, string prefix)
    {
        (Type type, string equal) = (key.Column.Type, isLast ? "Tie.None" : "Tie.NextKey");
        Type plain = Nullable.GetUnderlyingType(type) ?? type;
        prefix = key.Descending ? $"~{prefix}" : prefix;

        // Null shares its prefix with the least value.
        return type == typeof(Utf8Text) ? $"Utf8Order.TieOf({prefix}, {equal})"
            : key.Comparer is not null || !HasPrefix(plain) ? "Tie.Compare"
            : plain == typeof(decimal) ? $"SortPrefix.IsExactDecimal({prefix}) ? {equal} : Tie.Compare"
            : plain != type ? $"{prefix} != 0 ? {equal} : Tie.Compare"
            : equal;
    }

    /// <summary>Code for <see cref="IOrdering{T}.TieOfSame"/>. A comparer of the user's is always asked.</summary>
    public static string TieOfSame(SortKey key, bool isLast, string field) =>
        key.Column.Type == typeof(string) && key.Comparer?.Value is var comparer && (IsOrdinal(key) || CulturePrefix.Supports(comparer))
            ? $"left.{field} == right.{field} ? {(isLast ? "Tie.None" : "Tie.NextKey")} : Tie.Compare"
            : "Tie.Compare";

    public string Prefix(SortKey key, string value, string? offset = null)
    {
        Type type = key.Column.Type;
        string prefix =
            type == typeof(Utf8Text) ? $"Utf8Order.Prefix({value}{(offset is null ? "" : $", {offset}")})"
            : IsOrdinal(key) ? $"SortPrefix.OfOrdinal({value})"
            : type == typeof(string) && CulturePrefix.Supports(key.Comparer?.Value)
                ? $"CulturePrefix.Of({value}, {(key.Comparer is null ? "null" : scope.Write(key.Comparer, origin))})"
            : key.Comparer is not null ? "0UL"
            : HasPrefix(type) ? PrefixOf(type, value)
            : Nullable.GetUnderlyingType(type) is { } plain && HasPrefix(plain)
                ? $"({value}.HasValue ? {PrefixOf(plain, $"{value}.GetValueOrDefault()")} : 0UL)"
            : typeof(ISortPrefix).IsAssignableFrom(type) ? $"SortPrefix.OfOwn({value})"
            : "0UL";
        return key.Descending ? $"~{prefix}" : prefix;
    }

    private static bool IsOrdinal(SortKey key) => key.Column.Type == typeof(string) && StringComparer.Ordinal.Equals(key.Comparer?.Value);

    private static bool HasPrefix(Type type) =>
        Effects.IsBuiltIn(type) && !type.CanBeNull() && type != typeof(Guid) && type != typeof(Utf8Text);

    private static string PrefixOf(Type type, string value)
    {
        Type plain = type.IsEnum ? Enum.GetUnderlyingType(type) : type;
        string cast =
            !plain.IsPrimitive || plain == typeof(bool) ? ""
            : plain == typeof(double) || plain == typeof(float) ? "(double)"
            : plain == typeof(ulong) || plain == typeof(nuint) ? "(ulong)"
            : "(long)";
        return $"SortPrefix.Of({cast}{value})";
    }

    private string TypeOf(Type generic, Type argument) => scope.Owner.TypeOf(generic.MakeGenericType(argument));

    private string Hash(KeyColumn key, string value, bool routes)
    {
        Type type = key.Column.Type;
        return type == typeof(Utf8Text) ? $"{value}.{(routes ? "Hash" : "TableHash")}()"
            : key.Comparer is not null || !Effects.IsBuiltIn(type) || type.CanBeNull()
                ? $"{ComparerOf(key)}.{(routes ? "Route" : "Hash")}({value})"
            : $"StableHash.OfKey({(type.IsEnum ? $"({scope.Owner.TypeOf(Enum.GetUnderlyingType(type))})" : "")}{value})";
    }

    private string ComparerOf(KeyColumn key)
    {
        ClassWriter owner = scope.Owner;
        string type = TypeOf(typeof(KeyComparer<>), key.Column.Type);
        string given = key.Comparer is null
            ? "null"
            : $"({TypeOf(typeof(IEqualityComparer<>), key.Column.Type)}){owner.Captured(key.Comparer, origin)}";
        return scope.Member(owner.Shared((type, given), "keys", type, () => $"new {type}({given}, Context.Job.IsDistributed)"));
    }
}
