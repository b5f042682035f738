using DryadNet.Storage.Parquet;
using ParquetSharp;
using ParquetSharp.Schema;

namespace DryadNet.Storage.Delta;

/// <summary>Relates a table's fields to those of its Parquet files.</summary>
internal static class StoredSchemas
{
    /// <summary>The node that holds a field, or null if the file was written without it.</summary>
    public static ParquetNode? Find(StructNode stored, DeltaField field, bool byId) =>
        byId
            ? Array.Find(stored.Fields, node => node.FieldId == field.Id)
            : Array.Find(stored.Fields, node => node.Name == field.PhysicalName)
                ?? Array.Find(stored.Fields, node => node.Name.Equals(field.PhysicalName, StringComparison.OrdinalIgnoreCase));

    /// <summary>A node whose inner fields have the table's names. Those that the table has dropped get a name that no member has.</summary>
    public static ParquetNode AsInTable(ParquetNode node, DeltaType type, bool byId)
    {
        switch (node, type)
        {
            case (StructNode stored, StructType fields):
                ParquetNode[] kept =
                [
                    .. from field in fields.Fields
                    let inner = Find(stored, field, byId)
                    where inner is not null
                    select AsInTable(inner, field.Type, byId) with
                    {
                        Name = field.Name,
                    },
                ];

                // One column must stay, whose levels tell whether the struct is null.
                return stored with
                {
                    Fields = kept.Length > 0 ? kept : [.. stored.Fields.Take(1).Select(dropped => dropped with { Name = "" })],
                    Absent = [.. fields.Names.Except(kept.Select(field => field.Name))],
                };
            case (ListNode { Item: StructNode { Fields: [var key, var value] } entry } list, MapType map):
                return list with { Item = entry with { Fields = [AsInTable(key, map.Key, byId), AsInTable(value, map.Value, byId)] } };
            case (ListNode list, ArrayType array):
                return list with { Item = AsInTable(list.Item, array.Element, byId) };
            case (LeafNode leaf, PrimitiveType { Name: PrimitiveType.Timestamp }):
                return leaf with { IsInstant = true };
            default:
                return node;
        }
    }

    /// <summary>A schema to write, in which every field has the name and the id that its path and its name lead to.</summary>
    public static GroupNode Rename(GroupNode root, Func<string, string, (string Name, int Id)> rename)
    {
        return new GroupNode(root.Name, root.Repetition, Fields(root, ""));

        Node[] Fields(GroupNode group, string parent) =>
            Array.ConvertAll(
                group.Fields,
                Node (node) =>
                {
                    string path = $"{parent}/{node.Name}";
                    (string name, int id) = rename(path, node.Name);
                    using LogicalType logical = node.LogicalType;
                    return node is PrimitiveNode leaf
                        ? new PrimitiveNode(name, node.Repetition, logical, leaf.PhysicalType, leaf.TypeLength, id)
                        : new GroupNode(
                            name,
                            node.Repetition,
                            Fields((GroupNode)node, path),
                            logical is NoneLogicalType ? null : logical,
                            id
                        );
                }
            );
    }

    /// <summary>The ids of the fields inside a type, by the paths that <see cref="Rename"/> gives them.</summary>
    public static IEnumerable<(string Path, int Id)> Ids(DeltaType type, string path = "") =>
        type switch
        {
            StructType fields => fields.Fields.SelectMany(field =>
                Ids(field.Type, $"{path}/{field.PhysicalName}").Append(($"{path}/{field.PhysicalName}", field.Id))
            ),
            ArrayType array => Ids(array.Element, path + "/list/element"),
            MapType map => Ids(map.Key, path + "/key_value/key").Concat(Ids(map.Value, path + "/key_value/value")),
            _ => [],
        };
}
