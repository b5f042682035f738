using System.Reflection;
using DryadNet.Storage;

namespace DryadNet.Planner.Translation;

/// <summary>Says how a stored table is partitioned and sorted in terms of its elements' members, and reads that back.</summary>
internal static class TableLayouts
{
    private const string Default = "default";
    private const string Ordinal = "ordinal";
    private const int DeepestPath = 4;

    public static TableLayout? Describe(Relation rows, Properties properties)
    {
        if (properties.Distribution is (null or { Hash: null, Cuts: null }) && properties.GlobalOrder.Count == 0)
        {
            return null;
        }

        var paths = new Dictionary<Column, string>();
        FindPaths(rows, rows.Shape, "", paths);
        LayoutKey? Key(Column column, string? comparer, bool descending) =>
            comparer is not null && Effects.IsBuiltIn(column.Type) && paths.TryGetValue(column, out string? path)
                ? new LayoutKey(path, Form(column.Type, comparer), descending)
                : null;

        LayoutKey?[] hashed = properties.Distribution is { Hash: not null } distribution
            ? [.. distribution.Keys.Select(key => Key(key.Column, key.Comparer is null ? Default : null, false))]
            : [];
        IEnumerable<LayoutKey?> order = properties.GlobalOrder.Select(key =>
            Key(
                key.Column,
                key.Column.Type == typeof(Utf8Text) || StringComparer.Ordinal.Equals(key.Comparer?.Value) ? Ordinal
                    : key.Comparer is null ? Default
                    : null,
                key.Descending
            )
        );
        return new TableLayout(
            properties.Distribution?.Hash?.Count ?? properties.Distribution?.Cuts?.Partitions ?? 0,
            hashed.Contains(null) ? [] : [.. hashed!],
            [.. order.TakeWhile(key => key is not null)!]
        )
        {
            Ranges =
                properties.Distribution is { Cuts: { } cuts, Keys: [var ranged] } && Key(ranged.Column, Default, false) is { } stored
                    ? new LayoutRanges(stored, cuts.Base64)
                    : null,
        };
    }

    public static void Assume(Relation rows, TableLayout layout)
    {
        Expression? Read(LayoutKey key)
        {
            Column element = Expression.Parameter(rows.Shape.Type);
            Expression? value = element;
            foreach (string name in key.Path.Split('.', StringSplitOptions.RemoveEmptyEntries))
            {
                value =
                    value is not null && MembersOf(value.Type).FirstOrDefault(member => member.Name == name) is { } found
                        ? Expression.MakeMemberAccess(value, found)
                        : null;
            }

            return value is not null && (key.Form == Form(value.Type, Default) || key.Form == Form(value.Type, Ordinal))
                ? Inliner.Apply(Expression.Lambda(value, element), usesIntrinsics: true, rows.Shape)
                : null;
        }

        Expression?[] hashed = [.. layout.HashKeys.Select(Read)];
        KeyColumn[] keys = hashed.Contains(null) ? [] : [.. hashed.SelectMany(key => KeyBinder.Equality(rows, key!, null).Columns)];
        SortKey[] order =
        [
            .. layout
                .Order.TakeWhile(key => Read(key) is not null)
                .SelectMany(key =>
                    KeyBinder.Order(
                        rows,
                        Read(key)!,
                        key.Form.EndsWith(Ordinal, StringComparison.Ordinal) ? CapturedValue.Of(StringComparer.Ordinal, "comparer") : null,
                        key.Descending
                    )
                ),
        ];
        Distribution? distribution =
            keys.Length > 0 ? new Distribution(keys, new ShuffleGroup(layout.PartitionCount))
            : layout.Ranges is { } ranges && Read(ranges.Key) is { } ranged
                ? new Distribution(KeyBinder.Equality(rows, ranged, null).Columns) { Cuts = new RangeCuts(ranged.Type, ranges.Boundaries) }
            : null;
        rows.Add(new HintNode(rows.Node) { Distribution = distribution, Order = order.Length == 0 ? null : order });
    }

    // A text hashes as its string does.
    private static string Form(Type type, string comparer) => $"{(type == typeof(Utf8Text) ? typeof(string) : type)}:{comparer}";

    private static IEnumerable<MemberInfo> MembersOf(Type type) =>
        type.GetFields(BindingFlags.Public | BindingFlags.Instance)
            .Concat<MemberInfo>(
                type.GetProperties(BindingFlags.Public | BindingFlags.Instance)
                    .Where(property => Members.TrivialGetter(property) is not null)
            );

    private static void FindPaths(Relation rows, Expression value, string path, Dictionary<Column, string> paths)
    {
        var code = new TreeKey(value);
        foreach (
            Column column in new[]
            {
                value,
                TextIntrinsics.IsDecode(value, out Expression? text) ? text : null,
                rows.Known.Find(known => known.Code.Equals(code))?.Column,
            }.OfType<Column>()
        )
        {
            paths.TryAdd(column, path);
        }

        if (!Effects.IsBuiltIn(value.Type) && path.Count('.'.Equals) < DeepestPath - 1 && GroupShape.Within(value) is null)
        {
            foreach (MemberInfo member in MembersOf(value.Type))
            {
                FindPaths(
                    rows,
                    Shapes.Read(value, member) ?? Expression.MakeMemberAccess(value, member),
                    path.Length == 0 ? member.Name : $"{path}.{member.Name}",
                    paths
                );
            }
        }
    }
}
