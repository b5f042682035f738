using System.Globalization;
using DryadNet.Vertex;

namespace DryadNet.Storage.Delta;

/// <summary>
/// An output to a Delta table. To commit, it publishes its data files, which nobody reads yet, and then the log's next commit if nobody
/// else has. Each try leaves a note first, by which whoever settles the job can withdraw it.
/// </summary>
internal sealed class DeltaOutput(DeltaSink sink, string token) : PartsOutput(sink, token)
{
    private const string FilesNote = "publishing";
    private const string CommitNote = "committing-";
    private const int MostTries = 1000;

    private Dictionary<string, AddFile>? _files;

    /// <summary>Every process works from the version that the client found.</summary>
    public override string BasedOn => "";

    public AddFile OldFile(string uri) =>
        LazyInitializer.EnsureInitialized(ref _files, () => LogReplay.Files(sink.Table).ToDictionary(file => sink.Table.PathOf(file.Path)))[
            uri
        ];

    /// <summary>Starts a data file that is made from an old one, and says where it will go.</summary>
    public (string Path, StagedStream Bytes) CreateCopy(string subfolder, int partition, int sequence)
    {
        string path = PartNames.Of(Store.Storable(Escaped(subfolder)), Generation, partition, sequence, Token, ".copy" + Sink.Extension);
        return (path, Staging.CreateFile(Folder + path));
    }

    /// <summary>Starts a file of its own that can be read back, and is never published.</summary>
    public StagedStream CreatePiece(int partition) => Staging.CreatePiece($"{Guid.NewGuid():N}", partition);

    public override Action Prepare(IReadOnlyList<StagedFiles> parts, VertexContext context)
    {
        Staging.RequireConditionalWrites();
        WrittenFile[] files = [.. parts.SelectMany(part => part.Files).Where(file => file.Rows > 0)];
        var transaction = new Transaction(sink, Token, files, [.. parts.OfType<UpsertedFiles>()]);
        if (transaction.CatchUp())
        {
            // An earlier attempt committed.
            return () => { };
        }

        Staging.Seal([.. files.Select(file => file.Staged)], replaced: null);
        return () => Commit(transaction, files, context);
    }

    public override CommitState Settle()
    {
        if (HasCommitted())
        {
            return CommitState.Committed;
        }

        if (!Withdraw())
        {
            return CommitState.Unknown;
        }

        foreach (string name in Notes().Where(name => name.StartsWith(CommitNote, StringComparison.Ordinal)))
        {
            if (ReadNote(name)?.Split('\0') is [var destination, var path, var length, var receipt])
            {
                Store.Settle(new StagedFile(path, 0, long.Parse(length, CultureInfo.InvariantCulture), receipt), destination);
            }
        }

        return HasCommitted() ? CommitState.Committed : CommitState.NotCommitted;
    }

    public override void Cleanup()
    {
        try
        {
            if (ReadNote(FilesNote) is { } published && Settle() == CommitState.NotCommitted)
            {
                Store.Delete(Folder, published.Split('\0', StringSplitOptions.RemoveEmptyEntries));
            }
        }
        finally
        {
            base.Cleanup();
        }
    }

    protected override void Begin()
    {
        // A job that was killed while it made the table, or one that is making it now, has left parts.
        if (
            sink.Old is null
            && Store
                .List(Folder, below => !Glob.IsHidden(Uris.Name(below)))
                .Select(file => file.Uri[Folder.Length..])
                .FirstOrDefault(path =>
                    path == Manifest.FileName
                    || !(PartNames.IsPart(path) || path.Split('/').Any(name => name.Length > 0 && Glob.IsHidden(name)))
                )
                is { } foreign
            && DeltaLog.Find(Folder, version: null) is null
        )
        {
            throw new DryadException(
                $"The folder '{Folder}' is not a Delta table, and holds other files, such as '{foreign}'. Empty it, or write to another folder."
            );
        }
    }

    protected override string PathOf(string subfolder, int partition, int sequence) =>
        PartNames.Of(Store.Storable(Escaped(subfolder)), Generation, partition, sequence, Token, Sink.Extension);

    /// <summary>The package deltalake 1.5 fails to remove a file whose path has a space, and then has its rows twice.</summary>
    private static string Escaped(string subfolder) =>
        string.Concat(subfolder.Select(c => !char.IsAscii(c) || c is '%' or '=' or '/' ? $"{c}" : Uri.EscapeDataString($"{c}")));

    private int Generation => (int)((sink.Table.Version + 1) % int.MaxValue);

    private bool HasCommitted() => Transaction.CommitsAfter(Folder, sink.Table.Version).Any(commit => Transaction.IsBy(commit, Token));

    private void Commit(Transaction transaction, WrittenFile[] files, VertexContext context)
    {
        WriteNote(FilesNote, string.Join('\0', files.Select(file => Folder + file.Path)));
        CheckNotWithdrawn(FilesNote);
        CommitSteps.Reach("prepared");
        foreach (WrittenFile file in files)
        {
            Staging.Publish(file.Staged, Folder + file.Path);
            CommitSteps.Reach("published");
        }

        Store.FlushFolders(Folder, files.Select(file => Folder + file.Path));
        for (int tries = 1; !transaction.CatchUp(); tries++)
        {
            if (TryCommit(transaction))
            {
                CommitSteps.Reach("committed");
                Checkpoint(transaction.Result, context);
                return;
            }

            context.Cancellation.WaitHandle.WaitOne(tries < MostTries ? Random.Shared.Next(Math.Min(tries * 5, 200)) : throw LostRace());
            context.Cancellation.ThrowIfCancellationRequested();
        }
    }

    private bool TryCommit(Transaction transaction)
    {
        string destination = DeltaLog.PathOf(Folder, transaction.Result.Version);
        StagedFile commit;
        using (StagedStream stream = Staging.CreateFile(destination))
        {
            CommitFile.Write(stream, transaction.Actions());
            commit = stream.Finish();
        }

        Staging.Seal([commit], replaced: null);
        string note = $"{CommitNote}{Guid.NewGuid():N}";
        WriteNote(note, FormattableString.Invariant($"{destination}\0{commit.Path}\0{commit.Length}\0{commit.Receipt}"));
        CheckNotWithdrawn(note);
        CommitSteps.Reach("staged");
        if (!Staging.Publish(commit, destination, new Precondition(null)))
        {
            return false;
        }

        Store.FlushFolders(Folder, [destination]);
        return true;
    }

    private static void Checkpoint(DeltaTable table, VertexContext context)
    {
        try
        {
            if (Checkpoints.IsDue(table))
            {
                Checkpoints.Write(table, context);
            }
        }
        catch (Exception e) when (e is DryadException || FileSystem.IsFailure(e))
        {
            // The commit stands without it, and a later one makes the next checkpoint.
        }
    }
}
