using System.Text;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>
/// An output of a folder of parts. To commit, it publishes its parts under names of their own, replaces the manifest if that is
/// still the one that the job began with, and then deletes the parts that are no longer listed. Those are chosen before the
/// manifest is replaced: any that were there then and are not listed belong to the past, or to a job that will lose the race.
/// </summary>
internal sealed class FolderOutput(FileSink sink, string token) : StagedOutput(sink, token, sink.Uri + StagingPrefix)
{
    private const string StagingPrefix = "_dryad-staging-";
    private const string SuccessName = "_SUCCESS";

    private Manifest? _began;

    private string Folder => Sink.Uri;

    public override PartWriter<T> Open<T>(int partition, VertexContext context)
    {
        StagingArea staging = Staging;
        staging.RequireConditionalWrites();
        string basedOn = _began?.Commit ?? "";
        return Sink.PartitionBy.Length == 0 ? Create("", 0) : new PartitionedWriter<T>(Sink, Create, basedOn, context);

        EncodedFile<T> Create(string subfolder, int sequence)
        {
            string path =
                subfolder
                + PartNames.Of(Generation(_began), partition, sequence, Token, Sink.Extension + Compression.Extension(Sink.Compression));
            return new EncodedFile<T>(Sink, Sink.Guard(() => staging.CreateFile(Folder + path)), withHeader: true, path, basedOn, context);
        }
    }

    public override Action Prepare(IReadOnlyList<StagedFiles> parts, VertexContext context)
    {
        Staging.RequireConditionalWrites();
        Manifest? old = Inspect();
        if (old?.Commit == Token)
        {
            return () => Finish(Unlisted(old).Where(path => !IsLater(path, old)));
        }

        if (old is not null && old.Parts.Any(part => PartNames.Token(part.Path) == Token))
        {
            // An earlier attempt committed, and another job has appended since.
            return () => { };
        }

        if (parts.Any(part => part.BasedOn != (old?.Commit ?? "")))
        {
            throw LostRace();
        }

        ManifestPart[] added =
        [
            .. parts.SelectMany(
                (part, i) => part.Files.Select(file => new ManifestPart(file.Path, i, file.Staged.Length, file.Rows, file.Note))
            ),
        ];
        HashSet<string> replaced = Sink.Mode == WriteMode.ReplacePartitions ? [.. added.Select(part => Uris.Parent(part.Path))] : [];
        Manifest? kept = Kept(old) is { } all
            ? all with
            {
                Parts = [.. all.Parts.Where(part => !replaced.Contains(Uris.Parent(part.Path)))],
            }
            : null;
        var manifest = new Manifest(
            Token,
            Sink.Extension,
            Generation(old),
            Sink.FolderNames,
            [.. kept?.Parts ?? [], .. added],
            Sink.Describe(kept, parts.Count)
        );
        return () => Commit(old, manifest, [.. parts.SelectMany(part => part.Files)]);
    }

    public override void Cleanup()
    {
        try
        {
            // Only a commit that was begun and not completed leaves anything outside the staging area.
            if (
                Store.ReadAll($"{Folder}{StagingPrefix}{Token}/committing") is { } mark
                && Withdraw(Encoding.UTF8.GetString(mark.Bytes)) is { } now
            )
            {
                if (now.IsCommitted && Store.Find(Folder + SuccessName) is null)
                {
                    Store.WriteAll(Folder + SuccessName, []);
                }
            }
        }
        finally
        {
            base.Cleanup();
        }
    }

    protected override void Begin() => _began = Inspect();

    private Manifest? Kept(Manifest? old) =>
        old is { IsCommitted: true } && Sink.Mode is WriteMode.Append or WriteMode.ReplacePartitions ? old : null;

    private int Generation(Manifest? old) => Kept(old)?.Generation + 1 ?? 0;

    /// <summary>The folder's manifest, if the mode allows writing there.</summary>
    private Manifest? Inspect()
    {
        if (Store is LocalFileSystem && File.Exists(Folder.TrimEnd('/')))
        {
            throw new DryadException($"Cannot write the folder '{Folder}', which is a file. Remove it, or write elsewhere.");
        }

        Manifest? old = Manifest.Read(Folder);
        if (old is null && Store.List(Folder, folder => !IsOurs(folder)).FirstOrDefault(file => !IsOurs(file.Uri)) is { } foreign)
        {
            // A job that commits for the first time may have claimed the folder since.
            old =
                Manifest.Read(Folder)
                ?? throw new DryadException(
                    $"The folder '{Folder}' holds files that DryadNet did not write, such as '{foreign.Uri[Folder.Length..]}'. "
                        + "Empty it, or write to another folder."
                );
        }

        if (old is { IsCommitted: true } && old.Commit != Token)
        {
            if (Sink.Mode == WriteMode.ErrorIfExists)
            {
                throw AlreadyExists();
            }

            if (Kept(old) is not null && (old.Format != Sink.Extension || !old.PartitionBy.SequenceEqual(Sink.FolderNames)))
            {
                throw new DryadException(
                    $"Cannot add {Sink.Extension} parts partitioned by [{string.Join(", ", Sink.FolderNames)}] to '{Folder}', "
                        + $"which holds {old.Format} parts partitioned by [{string.Join(", ", old.PartitionBy)}]. "
                        + "Write it the same way, or use Replace."
                );
            }
        }

        return old;
    }

    private bool IsOurs(string path) =>
        path.AsSpan(Folder.Length).StartsWith(StagingPrefix) || path.AsSpan(Folder.Length).StartsWith("." + Manifest.FileName);

    private void Commit(Manifest? old, Manifest manifest, WrittenFile[] files)
    {
        string manifestPath = Folder + Manifest.FileName;
        Store.WriteAll(Staging.Folder + "committing", Encoding.UTF8.GetBytes(old?.Commit ?? ""));
        CommitSteps.Reach("prepared");
        if (old is null)
        {
            Store.WriteAll(manifestPath, Manifest.Claim.ToBytes(), new Precondition(null));
            CommitSteps.Reach("claimed");
        }

        Manifest? now = Manifest.Read(Folder);
        if (now is null || now.Commit != (old?.Commit ?? ""))
        {
            throw LostRace();
        }

        Store.Delete(Folder, [Folder + SuccessName]);
        CommitSteps.Reach("unmarked");
        foreach (WrittenFile file in files)
        {
            Staging.Publish(file.Staged, Folder + file.Path);
            CommitSteps.Reach("published");
        }

        List<string> unlisted = Unlisted(manifest);

        // A store's client that lost the answer and asked again is refused because of its own write.
        if (
            !Store.WriteAll(manifestPath, manifest.ToBytes(), new Precondition(now.StoredVersion))
            && Manifest.Read(Folder)?.Commit != Token
        )
        {
            throw LostRace();
        }

        CommitSteps.Reach("committed");
        Finish(unlisted);
    }

    /// <summary>
    /// Deletes the parts that this job published and did not commit, and returns the manifest. A worker that was given up may still be
    /// committing them, so the manifest first gets another version, over which that worker's conditional write fails.
    /// </summary>
    private Manifest? Withdraw(string basedOn)
    {
        string path = Folder + Manifest.FileName;
        while (Manifest.Read(Folder) is { } now)
        {
            List<string> published = Unlisted(now).FindAll(part => part.Contains(Token, StringComparison.Ordinal));
            if (
                published.Count == 0
                || now.Commit != basedOn
                || (
                    Store.ReadAll(path) is { } stored
                    && Store.WriteAll(path, [.. stored.Bytes, (byte)'\n'], new Precondition(now.StoredVersion))
                )
            )
            {
                Store.Delete(Folder, published);
                return now;
            }
        }

        return null;
    }

    private void Finish(IEnumerable<string> unlisted)
    {
        Store.Delete(Folder, unlisted);
        CommitSteps.Reach("swept");
        Store.WriteAll(Folder + SuccessName, []);
    }

    private List<string> Unlisted(Manifest manifest)
    {
        HashSet<string> listed = [.. manifest.Parts.Select(part => Uris.Name(part.Path))];
        string[] paths = [.. Store.List(Folder, folder => FolderValue.IsOne(Uris.Name(folder))).Select(file => file.Uri)];

        // A subfolder with a manifest of its own is another job's output.
        string[] others =
        [
            .. paths
                .Where(path => Uris.Name(path) == Manifest.FileName && path != Folder + Manifest.FileName)
                .Select(path => path[..^Manifest.FileName.Length]),
        ];
        return
        [
            .. paths.Where(path =>
                PartNames.IsPart(path[Folder.Length..])
                && !listed.Contains(Uris.Name(path))
                && !others.Any(other => path.StartsWith(other, StringComparison.Ordinal))
            ),
        ];
    }

    /// <summary>
    /// After this job's commit, whether a part may belong to a later job that is committing now, whose staging area still exists.
    /// </summary>
    private bool IsLater(string path, Manifest ours) =>
        Store.Find($"{Folder}{StagingPrefix}{PartNames.Token(path)}/committing") is not null
        || Manifest.Read(Folder)?.Commit != ours.Commit;
}
