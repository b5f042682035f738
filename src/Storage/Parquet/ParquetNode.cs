namespace DryadNet.Storage.Parquet;

/// <summary>A value in a file's schema, with the format's several spellings of lists and maps reduced to one.</summary>
/// <param name="Name">Its name in its parent.</param>
/// <param name="Level">The definition level from which it is not null.</param>
internal abstract record ParquetNode(string Name, short Level)
{
    public const int MaxDepth = 100;

    /// <summary>The id that the writer gave the field, or -1.</summary>
    public int FieldId { get; init; } = -1;

    public abstract IEnumerable<LeafNode> Leaves { get; }

    public IEnumerable<int> Columns => Leaves.Select(leaf => leaf.Column);

    public static StructNode Of(IReadOnlyList<SchemaElement> schema)
    {
        (int next, int columns) = (0, 0);
        ParquetNode root = Value(Take(), "", 0, 0, 0);
        return next == schema.Count && root is StructNode fields ? fields : throw NoTree();

        SchemaElement Take() => next < schema.Count ? schema[next++] : throw NoTree();

        ParquetNode Field(SchemaElement node, short level, short repeats, int depth) =>
            node.Repetition switch
            {
                FieldRepetition.Repeated => new ListNode(
                    node.Name,
                    level,
                    (short)(repeats + 1),
                    Value(node, node.Name, (short)(level + 1), (short)(repeats + 1), depth)
                ),
                FieldRepetition.Optional => Value(node, node.Name, (short)(level + 1), repeats, depth),
                _ => Value(node, node.Name, level, repeats, depth),
            } with
            {
                FieldId = node.FieldId ?? -1,
            };

        ParquetNode Value(SchemaElement node, string name, short level, short repeats, int depth)
        {
            if (node.IsLeaf && depth > 0)
            {
                return new LeafNode(name, level, columns++, repeats, node.Type);
            }

            if (depth > MaxDepth)
            {
                throw new InvalidDataException($"Its schema is nested more than {MaxDepth} levels deep, which is the limit.");
            }

            int first = next;
            var fields = new ParquetNode[node.Children <= schema.Count - first ? node.Children : throw NoTree()];
            for (int i = 0; i < fields.Length; i++)
            {
                fields[i] = Field(Take(), level, repeats, depth + 1);
            }

            bool repeatsOne = depth > 0 && fields.Length == 1 && schema[first].Repetition == FieldRepetition.Repeated;
            bool wrapsRepeated = repeatsOne && schema[first].Children == 1 && schema[first + 1].Repetition == FieldRepetition.Repeated;
            return (repeatsOne ? node.Type.Annotation : Annotation.None, fields) switch
            {
                (Annotation.Map, [ListNode { Item: StructNode { Fields: [var key, var value] } entry } list]) => list with
                {
                    Name = name,
                    Item = entry with { Fields = [key with { Name = "Key" }, value with { Name = "Value" }] },
                },
                (Annotation.List or Annotation.Map, [ListNode { Item: StructNode { Fields: [var item] } } list])
                    when list.Name != "array" && list.Name != name + "_tuple" && !wrapsRepeated => list with
                    {
                        Name = name,
                        Item = item,
                    },
                (Annotation.List, [ListNode list]) => list with { Name = name },
                _ => new StructNode(name, level, fields),
            };
        }
    }

    private static InvalidDataException NoTree() => new("The fields of its schema do not form a tree.");
}

/// <summary>A column. Its greatest repetition level is <paramref name="Repeats"/>.</summary>
internal sealed record LeafNode(string Name, short Level, int Column, short Repeats, ColumnType Type) : ParquetNode(Name, Level)
{
    /// <summary>Whether its times are known to be UTC, which an INT96 column cannot say itself.</summary>
    public bool IsInstant { get; init; }

    public bool IsText => Type.Stored == StoredType.ByteArray && Type.Annotation != Annotation.Decimal;

    public override IEnumerable<LeafNode> Leaves => [this];
}

internal sealed record StructNode(string Name, short Level, ParquetNode[] Fields) : ParquetNode(Name, Level)
{
    public override IEnumerable<LeafNode> Leaves => Fields.SelectMany(node => node.Leaves);

    public string[] Names => Array.ConvertAll(Fields, node => node.Name);

    /// <summary>Fields that its table has and the file was written without. They are null.</summary>
    public string[] Absent { get; init; } = [];

    public bool IsNullFor(Mapping.Member member) =>
        !member.Type.IsValueType && Array.Exists(Absent, name => Mapping.ColumnNames.AreAlike(member.Column, name));
}

/// <summary>
/// A list, or a map as a list of keys and values. It has items from one level above its own, and later ones have its repetition level.
/// </summary>
internal sealed record ListNode(string Name, short Level, short Repeats, ParquetNode Item) : ParquetNode(Name, Level)
{
    public override IEnumerable<LeafNode> Leaves => Item.Leaves;
}
