using System.Globalization;
using System.IO.Hashing;
using System.Text;
using System.Text.Json;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>
/// An output of files in some format: one file, or a folder if the uri ends in /. It stages, compresses, applies the write options
/// and commits. A format supplies how elements become bytes, and how parts join into one file: after one <see cref="Header"/> by
/// concatenation, or by its own <see cref="Merge"/>.
/// </summary>
internal abstract record FileSink : DataSink
{
    // Job ids are unique only within a context or a head, and outputs are shared more widely.
    private readonly Guid _id = Guid.NewGuid();

    /// <summary>
    /// Called on the client. It throws <see cref="DryadPlanException"/> for options that do not fit the uri or the elements.
    /// </summary>
    /// <param name="uri">The file or folder.</param>
    /// <param name="write">The options.</param>
    /// <param name="elementType">What is written.</param>
    /// <param name="hasLog">Whether readers find the files in a log, and so do not mind what their folders are called.</param>
    protected FileSink(string uri, WriteOptions write, Type elementType, bool hasLog = false)
    {
        Uri = Uris.Resolve(uri);
        (Mode, IsModeSet) = (write.Mode, write.IsModeSet);
        PartitionBy = [.. write.PartitionBy.Select(name => FolderMembers.Find(elementType, name).Name)];
        FolderNames = [.. write.PartitionBy.Select(name => FolderMembers.FolderName(elementType, name))];
        FolderKinds =
        [
            .. write.PartitionBy.Select(name =>
                StoredColumn.KindOf(FolderMembers.AsMember(FolderMembers.Find(elementType, name)).ValueType)
            ),
        ];
        Partition = ChosenPartition.Of(write, elementType, Uri);
        string? problem =
            !Enum.IsDefined(Mode) ? $"{Mode} is not a WriteMode."
            : Uri.Contains('*') ? "an output cannot be a glob. Name one file, or a folder that ends in /."
            : IsDevice(Uri) ? "an output replaces a file, and this is a device. Enumerate the query to print it."
            : PartitionBy.Length > 0 && !IsFolder ? "PartitionBy makes folders. End the uri with /."
            : PartitionBy.Distinct().Count() < PartitionBy.Length ? "PartitionBy names a member twice."
            : PartitionBy.Length == 0 && Mode == WriteMode.ReplacePartitions
                ? "ReplacePartitions needs PartitionBy. Set it, or use Replace."
            : !hasLog && Array.Find(FolderNames, name => name is ['_' or '.', ..]) is { } hidden
                ? $"PartitionBy would make folders named '{hidden}=…', which readers skip because of the first character. "
                    + "Give the member another name with [Column(\"name\")]."
            : null;
        if (problem is not null)
        {
            throw new DryadPlanException($"Cannot write '{Uri}': {problem}");
        }
    }

    public string Uri { get; }

    public WriteMode Mode { get; }

    /// <summary>False if the mode is Replace only because the user named none.</summary>
    public bool IsModeSet { get; }

    /// <summary>The exact names of the members that become folders. A format with named columns leaves them out of its files.</summary>
    public string[] PartitionBy { get; }

    /// <summary>What the folders of those members are called.</summary>
    public string[] FolderNames { get; protected init; }

    /// <summary>The <see cref="StoredColumn.Kind"/> of those members.</summary>
    public string[] FolderKinds { get; }

    /// <summary>The partition that all rows belong to, if the user named one.</summary>
    public ChosenPartition? Partition { get; }

    public bool IsFolder => Uri.EndsWith('/');

    /// <summary>The most files that one vertex keeps open.</summary>
    public int FilesAtOnce => PartitionBy.Length > 0 ? 16 : 1;

    /// <summary>From the name of the file, or of the folder for its parts.</summary>
    public virtual CompressionKind Compression => Storage.Compression.Of(Uri.TrimEnd('/'));

    /// <summary>What the names of a folder's parts end in, such as ".csv".</summary>
    public abstract string Extension { get; }

    /// <summary>False for a format whose parts are whole files, which only <see cref="Merge"/> can join.</summary>
    public virtual bool Concatenates => true;

    public sealed override bool JoinsPartitions => !IsFolder;

    public sealed override bool CanPlace =>
        RecordBytes is not null && !IsFolder && Compression == CompressionKind.None && FileSystem.For(Uri) is LocalFileSystem;

    /// <summary>The bytes of every element, for a format with no header in which they are all alike.</summary>
    protected virtual int? RecordBytes => null;

    protected abstract string OperatorName { get; }

    public static bool IsDevice(string path) =>
        (path.StartsWith("/dev/", StringComparison.Ordinal) && !path.StartsWith("/dev/shm/", StringComparison.Ordinal))
        // Windows resolves NUL and CON to //./NUL and //./CON.
        || path is ['/', '/', '.', '/', _, not ':', ..];

    /// <summary>Writes elements, with no header, to a stream that buffers and cannot seek. The writer leaves the stream open.</summary>
    public abstract FormatWriter<T> OpenFormat<T>(Stream stream, VertexContext context);

    /// <summary>What every file starts with.</summary>
    public virtual byte[] Header() => [];

    /// <summary>Joins whole files in order. With Append, the first is the file that is there.</summary>
    public virtual void Merge(IReadOnlyList<InputFile> parts, Stream output, VertexContext context) => throw new NotSupportedException();

    /// <summary>
    /// Before Append concatenates to a file that is not empty: throws if the file does not fit, and returns what must come
    /// between, such as a line end that it lacks.
    /// </summary>
    public virtual byte[] Continue(InputFile existing) => [];

    /// <summary>The columns of the files, or null if the format or the elements have none. Append compares them with a folder's.</summary>
    public virtual StoredColumn[]? Columns() => null;

    /// <summary>The columns of a part that has rows, for a folder whose manifest does not say them. Null if they cannot be told.</summary>
    public virtual StoredColumn[]? ColumnsOf(InputFile part, long rows) => null;

    /// <summary>What a table's manifest says besides its parts. <paramref name="kept"/> is the manifest that this job adds to.</summary>
    public virtual JsonElement? Describe(Manifest? kept, int partitions) => null;

    /// <summary>How the folders of one level spell the values of their member, whose type is given without Nullable.</summary>
    public virtual Func<object?, string?> FolderSpelling(int level, Type member) => FolderMembers.Spell;

    /// <summary>For each level of folders, from an element to its folder's value.</summary>
    public Func<T, string?>[] FolderTexts<T>(VertexContext context) =>
        context.Job.Share(
            $"folders of {typeof(T).TypeHandle.Value} for {_id}",
            () => PartitionBy.Select((name, level) => FolderMembers.Text<T>(name, type => FolderSpelling(level, type))).ToArray()
        );

    /// <summary>How the folder of <see cref="Partition"/> at one level spells its value.</summary>
    public string? ChosenText(int level) => Partition!.Values[level] is { } value ? FolderSpelling(level, value.GetType())(value) : null;

    /// <summary>Throws if rows with this value lie outside <see cref="Partition"/>.</summary>
    public void CheckInPartition(int level, string? value)
    {
        if (level < Partition?.Values.Length && !Partition.Matches(level, value) && value != ChosenText(level))
        {
            throw new DryadException(
                $"A row has {Partition.Names[level]}={value ?? "null"}, and so lies outside the partition {Partition} that this job writes to '{Uri}'. "
                    + "Filter the rows, or leave out WriteOptions.Partition and use ReplacePartitions."
            );
        }
    }

    public sealed override PartWriter<T> Open<T>(int partition, VertexContext context) =>
        Guard(() => Output(context).Open<T>(partition, context));

    /// <summary>For <see cref="GatheredFolders"/>: a writer that adds all that it is given to <paramref name="pieces"/>, as files or as rows.</summary>
    public PartWriter<T> OpenLargeFolders<T>(int partition, List<FolderPiece<T>> pieces, VertexContext context) =>
        new PartitionedWriter<T>(this, OpenFolder(context), partition, pieces, context);

    public PartsOutput OpenFolder(VertexContext context) => Guard(((PartsOutput)Output(context)).Join);

    public sealed override PartWriter<T> OpenAt<T>(int partition, RowPlace place, VertexContext context) =>
        CanPlace && RecordBytes is int bytes
            ? Guard(() =>
                ((SingleFileOutput)Output(context)).OpenAt<T>(
                    partition,
                    place.RowsBefore * bytes,
                    (place.AttemptStart * bytes, place.AttemptEnd * bytes),
                    context
                )
            )
            : Open<T>(partition, context);

    public sealed override PreparedOutput Prepare(IReadOnlyList<StagedPart> parts, VertexContext context)
    {
        string place = Guard(() => FileSystem.For(Uri).IgnoresCase(Uris.Parent(Uri))) ? LetterCase.Fold(Uri) : Uri;
        if (context.Job.Share($"writer of {place}", () => this) is var first && first._id != _id)
        {
            string also = first.Uri == Uri ? "" : $", once as '{first.Uri}', which is the same name on this file system";
            throw new DryadException($"The job writes '{Uri}' twice{also}. Give each output its own uri, or Concat the queries.");
        }

        return new Prepared(this, Guard(() => Output(context).Prepare([.. parts.Cast<StagedFiles>()], context)));
    }

    public sealed override CommitState Settle(VertexContext context) => Guard(() => Output(context).Settle());

    public sealed override void Cleanup(VertexContext context) => Guard(() => Output(context).Cleanup());

    public sealed override string ToString() => $"{OperatorName}({Uri})";

    /// <summary>Runs a step, and gives a failure of the store a message that names the folder.</summary>
    public TResult Guard<TResult>(Func<TResult> step)
    {
        try
        {
            return step();
        }
        catch (Exception e) when (FileSystem.IsFailure(e))
        {
            throw StagedStream.CannotWrite(IsFolder ? Uri : Uris.Parent(Uri), e);
        }
    }

    protected virtual StagedOutput CreateOutput(string token) =>
        IsFolder ? new FolderOutput(this, token) : new SingleFileOutput(this, token);

    private void Guard(Action step) =>
        Guard(() =>
        {
            step();
            return true;
        });

    private StagedOutput Output(VertexContext context)
    {
        string token = XxHash3
            .HashToUInt64(Encoding.UTF8.GetBytes($"{_id} {context.Job.JobId}"))
            .ToString("x16", CultureInfo.InvariantCulture);
        return context.Job.Share($"output {token}", () => CreateOutput(token));
    }

    private sealed class Prepared(FileSink sink, Action commit) : PreparedOutput
    {
        public override void Commit() => sink.Guard(commit);
    }
}
