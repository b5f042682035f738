using System.Globalization;
using System.Reflection;
using System.Text;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>The one partition that <see cref="WriteOptions.Partition"/> names, as plain data.</summary>
/// <param name="Names">The folders of the leading PartitionBy members.</param>
/// <param name="Values">Their values, each of its member's type.</param>
internal sealed record ChosenPartition(string[] Names, object?[] Values)
{
    /// <summary>Called on the client. It throws <see cref="DryadPlanException"/> for names and values that do not fit the members.</summary>
    public static ChosenPartition? Of(WriteOptions write, Type elementType, string uri)
    {
        if (write.Partition is not { } given)
        {
            return null;
        }

        MemberInfo[] leading = [.. write.PartitionBy.Take(given.Count).Select(name => FolderMembers.Find(elementType, name))];
        ILookup<string, object?> values = given.ToLookup(
            entry => FolderMembers.Find(elementType, entry.Key, "Partition").Name,
            entry => entry.Value
        );
        if (given.Count == 0 || leading.Length < given.Count || !leading.All(member => values.Contains(member.Name)))
        {
            throw new DryadPlanException(
                $"Cannot write '{uri}': Partition names [{string.Join(", ", given.Keys)}], and the rows are partitioned by "
                    + $"[{string.Join(", ", write.PartitionBy)}]. Give it a value for the first member of PartitionBy, or for the first few."
            );
        }

        return new ChosenPartition(
            [.. write.PartitionBy.Take(given.Count).Select(name => FolderMembers.FolderName(elementType, name))],
            Array.ConvertAll(leading, info => As(FolderMembers.AsMember(info), values[info.Name].Single()))
        );

        object? As(Member member, object? value) =>
            value is null && (member.IsNullable || !member.Type.IsValueType) ? null
            : value?.GetType() == member.ValueType ? value
            : Parse(member.ValueType, FolderMembers.Spell(value))
                ?? throw new DryadPlanException(
                    $"Cannot write '{uri}': Partition gives the member {member} the value '{FolderMembers.Spell(value) ?? "null"}', which it cannot hold."
                );
    }

    /// <summary>Whether a folder's value is the chosen one, however it is spelled: month=01 is the partition of 1.</summary>
    public bool Matches(int level, string? text) => Values[level] is { } value ? value.Equals(Parse(value.GetType(), text)) : text is null;

    /// <summary>The folders that a path, relative to the output, starts with. Null unless they are named for the leading members.</summary>
    public FolderValue[]? FoldersOf(string path) =>
        FolderValue.Of(path).Take(Names.Length).ToArray() is var folders
        && folders.Length == Names.Length
        && path.Split('/').Take(Names.Length).All(FolderValue.IsOne)
        && folders.Zip(Names).All(pair => ColumnNames.AreAlike(pair.First.Name, pair.Second))
            ? folders
            : null;

    public bool Holds(string path) => FoldersOf(path)?.Index().All(folder => Matches(folder.Index, folder.Item.Value)) == true;

    public override string ToString() =>
        string.Join(", ", Names.Zip(Values, (name, value) => $"{name}={FolderMembers.Spell(value) ?? "null"}"));

    private static object? Parse(Type type, string? text) =>
        text is null || type == typeof(string) ? text : Generics.Call<object?>(typeof(ChosenPartition), nameof(ParseAs), [type], text);

    private static object? ParseAs<T>(string text) =>
        ValueParser.For<T>(CultureInfo.InvariantCulture).TryParse(Encoding.UTF8.GetBytes(text), out T value) ? value : null;
}
