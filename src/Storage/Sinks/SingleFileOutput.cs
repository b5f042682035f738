using System.Globalization;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>An output of one file. Partitions are staged as pieces beside it, joined, and published over it in one step.</summary>
internal sealed class SingleFileOutput : StagedOutput
{
    private const string NoteName = "joined";
    private const int LongestStagingName = 48;

    private readonly string _path;
    private readonly Dictionary<string, bool> _hasClaim = [];

    public SingleFileOutput(FileSink sink, string token)
        : this(sink, token, Target(sink.Uri)) { }

    private SingleFileOutput(FileSink sink, string token, string path)
        : base(sink, token, $"{Uris.Parent(path)}.{string.Concat(Uris.Name(path).EnumerateRunes().Take(LongestStagingName))}.dryad-") =>
        _path = path;

    public override PartWriter<T> Open<T>(int partition, VertexContext context)
    {
        StagingArea staging = Staging;
        if (partition == 0)
        {
            CheckAbsent(Store.Find(_path));
        }

        StagedStream piece = staging.CreatePiece(Sink.Concatenates ? context.AttemptName : $"{context.AttemptName}-{partition}", partition);
        return new EncodedFile<T>(Sink, piece, withHeader: partition == 0 && Sink.Mode != WriteMode.Append, "", "", context);
    }

    /// <summary>Writes a partition straight to its place in the <see cref="PlacedFile"/>, if the attempt can claim its range there.</summary>
    /// <param name="partition">The partition.</param>
    /// <param name="offset">Where it starts in the output.</param>
    /// <param name="range">The bytes of all of the attempt's partitions.</param>
    /// <param name="context">The attempt.</param>
    public PartWriter<T> OpenAt<T>(int partition, long offset, (long Start, long End) range, VertexContext context)
    {
        var staging = (LocalStagingArea)Staging;
        bool hasClaim;
        lock (_hasClaim)
        {
            if (!_hasClaim.TryGetValue(context.AttemptName, out hasClaim))
            {
                _hasClaim[context.AttemptName] = hasClaim =
                    (!context.Job.IsDistributed || staging.Placed.CanBeShared)
                    && range.Start < range.End
                    && staging.Placed.TryClaim(range.Start, range.End);
            }
        }

        if (!hasClaim)
        {
            return Open<T>(partition, context);
        }

        CheckAbsent(partition == 0 ? Store.Find(_path) : null);
        return new EncodedFile<T>(Sink, staging.PlacePiece(offset), withHeader: false, "", "", context);
    }

    public override Action Prepare(IReadOnlyList<StagedFiles> parts, VertexContext context)
    {
        _ = Staging;

        // The note keeps a second run from appending again, or from looking for pieces that the first run has published.
        if (ReadNote(NoteName) is not { } note)
        {
            InputFile? old = Store.Find(_path);
            CheckAbsent(old);
            StagedFile file = Join([.. parts.Select(part => part.Files[0].Staged)], Sink.Mode == WriteMode.Append ? old : null, context);
            Staging.Seal([file], _path);

            // A run that was given up may be here at the same time. If both could append, only the first note counts.
            note = FormattableString.Invariant($"{file.Path}\0{file.Length}\0{file.Receipt}\0{old?.Version}");
            note = WriteNote(NoteName, note, replaces: Sink.Mode != WriteMode.Append) ? note : ReadNote(NoteName) ?? note;
        }

        CheckNotWithdrawn(NoteName);
        (StagedFile joined, string version) = Parse(note);
        Precondition? condition = Sink.Mode == WriteMode.Replace ? null : new Precondition(version.Length > 0 ? version : null);
        return () =>
        {
            CommitSteps.Reach("joined");
            if (!Staging.Publish(joined, _path, condition))
            {
                throw Sink.Mode == WriteMode.ErrorIfExists ? AlreadyExists(Sink.Uri) : LostRace();
            }

            Store.FlushFolders(Uris.Parent(_path), [_path]);
            CommitSteps.Reach("published");
        };
    }

    public override CommitState Settle()
    {
        string? note = ReadNote(NoteName);
        if (note is null && !Withdraw())
        {
            return CommitState.Unknown;
        }

        return (note ?? ReadNote(NoteName)) is { } found ? Store.Settle(Parse(found).File, _path) : CommitState.NotCommitted;
    }

    protected override void Begin()
    {
        if (Store is LocalFileSystem && Directory.Exists(_path))
        {
            throw new DryadException(
                $"Cannot write the file '{Sink.Uri}', which is a folder. End the uri with / to write a folder of parts."
            );
        }
    }

    /// <summary>The joined file, and the version of the file that it is to replace.</summary>
    private static (StagedFile File, string Version) Parse(string note)
    {
        string[] fields = note.Split('\0');
        return (new StagedFile(fields[0], 0, long.Parse(fields[1], CultureInfo.InvariantCulture), fields[2]), fields[3]);
    }

    /// <summary>Writing to a link replaces the file that it leads to.</summary>
    private static string Target(string path) =>
        FileSystem.For(path) is LocalFileSystem
        && new FileInfo(path) is { LinkTarget: not null } link
        && link.ResolveLinkTarget(returnFinalTarget: true) is { } target
            ? FileSink.IsDevice(target.FullName)
                ? throw new DryadException($"Cannot write '{path}': an output replaces a file, and this leads to a device.")
                : Uris.WithSlashes(target.FullName)
            : path;

    private void CheckAbsent(InputFile? old)
    {
        // With the note, it may be this job's own file, whose pieces are staged again because the worker that committed was lost.
        if (old is not null && Sink.Mode == WriteMode.ErrorIfExists && ReadNote(NoteName) is null)
        {
            throw AlreadyExists(Sink.Uri);
        }
    }

    private StagedFile Join(List<StagedFile> pieces, InputFile? kept, VertexContext context)
    {
        kept = kept?.Length > 0 ? kept : null;
        if (!Sink.Concatenates && (kept is not null || pieces.Count != 1))
        {
            List<InputFile> files = pieces.ConvertAll(piece => Store.Find(piece.Path) ?? throw new FileNotFoundException(null, piece.Path));
            using StagedStream merged = Staging.CreateFile(_path);
            Sink.Merge(kept is null ? files : [kept, .. files], merged, context);
            return merged.Finish();
        }

        if (Sink.Mode == WriteMode.Append || pieces.Count == 0)
        {
            bool isEmpty = kept is null || IsEmpty(kept);
            pieces.Insert(0, Stage(isEmpty ? Sink.Header() : Sink.Continue(kept!), context));
        }

        return Staging.Join(kept is null ? pieces : [new StagedFile(_path, 0, kept.Length), .. pieces], _path, context.Cancellation);
    }

    private static bool IsEmpty(InputFile file)
    {
        using Stream content = file.OpenRead();
        return content.ReadByte() < 0;
    }

    private StagedFile Stage(byte[] bytes, VertexContext context)
    {
        using StagedStream piece = Staging.CreatePiece($"{context.AttemptName}-start", 0);
        if (Sink.Compression == CompressionKind.None || bytes.Length == 0)
        {
            piece.Write(bytes.Length > 0 ? bytes : Compression.Empty(Sink.Compression));
        }
        else
        {
            using Stream compressed = Compression.Compress(piece, Sink.Compression);
            compressed.Write(bytes);
        }

        return piece.Finish();
    }
}
