using System.Text;
using DryadNet.Storage.Mapping;
using DryadNet.Storage.Parquet;
using DryadNet.Vertex;

namespace DryadNet.Storage.Delta;

/// <summary>The rows of one version of a Delta table: Parquet files that its log lists, renames, completes and thins out.</summary>
internal sealed record DeltaSource<T>(DeltaTable Table) : ParquetSource<T>(Table.Uri)
{
    /// <summary>The column of each member, or null for one that has none. If this is not set, members find their columns by name.</summary>
    public string?[]? Columns { get; init; }

    protected override string OperatorName => "ReadDelta";

    private static Member[] Members => NestedTypes.Read(typeof(T)).Members;

    public override SourceSchema Schema()
    {
        SourceSchema schema = base.Schema();
        DeltaField?[] columns = Bind();

        // Untyped rows have every column, so only what a query reads of them is refused.
        RefuseVariants(RowColumns is null ? columns : []);
        return schema;
    }

    public override SourceStatistics Recorded(IReadOnlyList<FilePiece> pieces, int[] fields, VertexContext context)
    {
        (DeltaField?[] columns, DeltaField[] partitions) = (Bind(), Table.PartitionFields);
        HashSet<string> read = [.. pieces.Select(piece => piece.File.Uri)];
        var bounds = new (double Least, double Greatest)?[fields.Length];
        long?[] nulls = [.. fields.Select(_ => (long?)0)];
        bool[] isUnbounded = new bool[fields.Length];
        double rows = 0;
        foreach (AddFile file in LogReplay.Files(Table).Where(file => read.Contains(Table.PathOf(file.Path))))
        {
            using var facts = new FileFacts(file, partitions);
            if (facts.StoredRows is not long stored)
            {
                return base.Recorded(pieces, fields, context);
            }

            rows += stored - (file.DeletionVector?.Cardinality ?? 0);
            for (int i = 0; i < fields.Length; i++)
            {
                long? missing = columns[fields[i]] is { } filled ? facts.Nulls(filled) : null;
                (object? low, object? high) = columns[fields[i]] is { } column ? facts.Bounds(column) : default;
                (double? least, double? greatest) = (Number(low, Members[fields[i]]), Number(high, Members[fields[i]]));
                isUnbounded[i] |= (least is null || greatest is null) && missing != stored;
                (nulls[i], bounds[i]) = (nulls[i] + missing, FieldStatistics.Widen(bounds[i], least, greatest));
            }
        }

        return new SourceStatistics(
            rows,
            [
                .. bounds.Select(
                    (known, i) =>
                        new FieldStatistics
                        {
                            Bounds = isUnbounded[i] ? null : known,
                            NullShare = nulls[i] is long count ? Math.Min(count / Math.Max(rows, 1), 1) : null,
                        }
                ),
            ]
        );

        static double? Number(object? bound, Member member) =>
            FieldStatistics.AsNumber(
                bound switch
                {
                    DateOnly day when member.ValueType != typeof(DateOnly) => day.ToDateTime(default),
                    DateTime time when member.ValueType == typeof(DateOnly) => DateOnly.FromDateTime(time),
                    _ => bound,
                }
            );
    }

    protected override IReadOnlyList<InputFile> Find(ScanRequest request, VertexContext context)
    {
        (Member[] members, DeltaField?[] columns, DeltaField[] partitions) = (Members, Bind(), Table.PartitionFields);
        RefuseVariants(request.Fields.Where(field => field < columns.Length).Select(field => columns[field]));
        object?[] inPlaceOfNull = Array.ConvertAll(members, member => member.InPlaceOfNull);
        List<AddFile> files = [.. LogReplay.Files(Table).Where(MayMatch)];

        // The order in which they were written, which a checkpoint need not keep.
        files.Sort(
            (a, b) =>
                a.ModificationTime != b.ModificationTime
                    ? a.ModificationTime.CompareTo(b.ModificationTime)
                    : string.CompareOrdinal(a.Path, b.Path)
        );
        string?[] names = [.. members.Zip(columns, (member, column) => column is null ? null : member.Column)];
        int[] partitioned = [.. Enumerable.Range(0, members.Length).Where(i => partitions.Contains(columns[i]))];
        return
        [
            .. DataFiles
                .Find(Table, files)
                .Zip(
                    files,
                    (stored, file) =>
                        new DeltaFile(
                            stored,
                            names,
                            partitioned,
                            Array.ConvertAll(partitioned, i => Text(file, columns[i]!, members[i])),
                            file.DeletionVector
                        )
                ),
        ];

        bool MayMatch(AddFile file)
        {
            context.Cancellation.ThrowIfCancellationRequested();
            if (partitions.Length > 0 && file.PartitionValues is null)
            {
                throw DeltaLog.Damaged(Table.Uri, $"it has no partition values for '{file.Path}'");
            }

            using var facts = new FileFacts(file, partitions);
            bool mayMatch = Conditions.MayHold(
                request.Conditions,
                each => columns[each.Field] is not { } column || facts.MayHold(each, column, inPlaceOfNull[each.Field])
            );
            context.Skipped += new Jobs.SkippedData { Files = mayMatch ? 0 : 1 };
            return mayMatch;
        }
    }

    protected override IReadOnlyList<InputFile> Select(IReadOnlyList<InputFile> files, ScanRequest request, VertexContext context) => files;

    protected override ParquetView ViewOf(InputFile file) => new View(Table, Bind(), (DeltaFile)file);

    /// <summary>A partition value as text that fills the member as the column's values would.</summary>
    private static string? Text(AddFile file, DeltaField column, Member member) =>
        (LoggedValues.TextOf(file.PartitionValues, column), column.Type) switch
        {
            (null, _) => null,
            (var text, _) when member.Type == typeof(string) => text,
            (var text, PrimitiveType { Name: "binary" }) => ValueFormatter.Strings(typeof(byte[]))(Encoding.UTF8.GetBytes(text)),
            (var text, PrimitiveType { Name: "float" }) when member.ValueType == typeof(double) => FolderMembers.Spell(
                LoggedValues.Parse(column.Type, text) ?? text
            ),
            (var text, _) => LoggedValues.Canonical(column, text),
        };

    private DeltaField?[] Bind()
    {
        DeltaField[] fields = Table.Schema.Fields;
        int[] found;
        try
        {
            found = Columns is null
                ? ColumnNames.Bind(NestedTypes.Read(typeof(T)), Table.Schema.Names, $"The Delta table '{Uri}'")
                : Array.ConvertAll(Columns, name => Array.FindIndex(fields, field => field.Name == name));
            if (found.All(place => place < 0))
            {
                throw ColumnNames.NoneFits(Uri, Table.Schema.Names, Members.Select(member => member.Column), "Column");
            }
        }
        catch (DryadException e) when (e is not DryadPlanException)
        {
            throw new DryadPlanException(e.Message, e);
        }

        return NestedTypes.Read(typeof(T)).ByPosition && Table.PartitionFields.Length > 0
            ? throw new DryadPlanException(
                $"Cannot read the Delta table '{Uri}': it is partitioned, and such a table does not fill members by position. "
                    + "Read into a record whose members are named like its columns."
            )
            : Array.ConvertAll(found, place => place < 0 ? null : fields[place]);
    }

    private void RefuseVariants(IEnumerable<DeltaField?> columns)
    {
        if (columns.FirstOrDefault(column => column?.Type.All().Contains(new PrimitiveType("variant")) == true) is { } variant)
        {
            throw new DryadPlanException(
                $"Cannot read the Delta table '{Uri}': its column '{variant.Name}' needs the reader feature variantType, which DryadNet lacks. "
                    + "Read only the other columns."
            );
        }
    }

    /// <summary>Shows a file with just the columns that fill members, under the members' names.</summary>
    private sealed class View(DeltaTable table, DeltaField?[] columns, DeltaFile file) : ParquetView
    {
        public override StructNode Arrange(StructNode stored)
        {
            bool byId = table.ColumnMapping == "id";
            return byId && stored.Fields.Length > 0 && stored.Fields.All(node => node.FieldId < 0)
                ? throw new DryadException(
                    $"The data file '{file.Uri}' has no field ids, by which its Delta table finds columns. Write it again with the tool that made the table."
                )
                : stored with
                {
                    Absent = [.. file.Members.OfType<string>()],
                    Fields =
                    [
                        .. from member in Enumerable.Range(0, columns.Length).Except(file.Partitioned)
                        let node = columns[member] is { } column ? StoredSchemas.Find(stored, column, byId) : null
                        where node is not null
                        select StoredSchemas.AsInTable(node, columns[member]!.Type, byId) with
                        {
                            Name = file.Members[member]!,
                        },
                    ],
                };
        }

        public override long[] DeletedRows() => DeletionVectors.Read(table, file.Deleted, file.Uri);
    }
}
