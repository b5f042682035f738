using ParquetSharp;
using ParquetSharp.Schema;

namespace DryadNet.Storage.Parquet;

/// <summary>A value in a file's schema, with the format's several spellings of lists and maps reduced to one.</summary>
/// <param name="Name">Its name in its parent.</param>
/// <param name="Level">The definition level from which it is not null.</param>
internal abstract record ParquetNode(string Name, short Level)
{
    public const int MaxDepth = 100;

    /// <summary>The id that the writer gave the field, or -1.</summary>
    public int FieldId { get; init; } = -1;

    public abstract IEnumerable<int> Columns { get; }

    public static StructNode Of(SchemaDescriptor schema)
    {
        int columns = 0;
        using GroupNode root = schema.GroupNode;
        return (StructNode)Value(root, "", 0, 0, 0);

        ParquetNode Field(Node node, short level, short repeats, int depth) =>
            node.Repetition switch
            {
                Repetition.Repeated => new ListNode(
                    node.Name,
                    level,
                    (short)(repeats + 1),
                    Value(node, node.Name, (short)(level + 1), (short)(repeats + 1), depth)
                ),
                Repetition.Optional => Value(node, node.Name, (short)(level + 1), repeats, depth),
                _ => Value(node, node.Name, level, repeats, depth),
            };

        ParquetNode Value(Node node, string name, short level, short repeats, int depth)
        {
            if (node is not GroupNode group)
            {
                bool isBytes = ((PrimitiveNode)node).PhysicalType == PhysicalType.ByteArray;
                return new LeafNode(name, level, columns++, IsText: isBytes && node.ConvertedType != ConvertedType.Decimal);
            }

            if (depth > MaxDepth)
            {
                throw new InvalidDataException($"Its schema is nested more than {MaxDepth} levels deep, which is the limit.");
            }

            Node[] nodes = group.Fields;
            ParquetNode[] fields = Array.ConvertAll(
                nodes,
                field => Field(field, level, repeats, depth + 1) with { FieldId = field.FieldId }
            );
            bool repeatsOne = nodes is [{ Repetition: Repetition.Repeated }];
            bool wrapsRepeated = nodes is [GroupNode { FieldCount: 1 } only] && IsRepeated(only.Field(0));
            Array.ForEach(nodes, field => field.Dispose());
            return (repeatsOne ? group.ConvertedType : ConvertedType.None, fields) switch
            {
                (
                    ConvertedType.Map
                        or ConvertedType.MapKeyValue,
                    [ListNode { Item: StructNode { Fields: [var key, var value] } entry } list]
                ) => list with
                {
                    Name = name,
                    Item = entry with { Fields = [key with { Name = "Key" }, value with { Name = "Value" }] },
                },
                (ConvertedType.List or ConvertedType.Map, [ListNode { Item: StructNode { Fields: [var item] } } list])
                    when list.Name != "array" && list.Name != name + "_tuple" && !wrapsRepeated => list with
                {
                    Name = name,
                    Item = item,
                },
                (ConvertedType.List, [ListNode list]) => list with { Name = name },
                _ => new StructNode(name, level, fields),
            };
        }
    }

    private static bool IsRepeated(Node node)
    {
        using (node)
        {
            return node.Repetition == Repetition.Repeated;
        }
    }
}

internal sealed record LeafNode(string Name, short Level, int Column, bool IsText) : ParquetNode(Name, Level)
{
    /// <summary>Whether its times are known to be UTC, which an INT96 column cannot say itself.</summary>
    public bool IsInstant { get; init; }

    public override IEnumerable<int> Columns => [Column];
}

internal sealed record StructNode(string Name, short Level, ParquetNode[] Fields) : ParquetNode(Name, Level)
{
    public override IEnumerable<int> Columns => Fields.SelectMany(node => node.Columns);

    public string[] Names => Array.ConvertAll(Fields, node => node.Name);
}

/// <summary>
/// A list, or a map as a list of keys and values. It has items from one level above its own, and later ones have its repetition level.
/// </summary>
internal sealed record ListNode(string Name, short Level, short Repeats, ParquetNode Item) : ParquetNode(Name, Level)
{
    public override IEnumerable<int> Columns => Item.Columns;
}
