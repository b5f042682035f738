using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>Partitions that outlive their job. A piece whose output has no holder is lost for good.</summary>
internal sealed class Dataset(DatasetId id, Piece[] pieces)
{
    public DatasetId Id => id;

    public Piece[] Pieces => pieces;

    /// <summary>Its owner, and the running jobs that read it.</summary>
    public int Users { get; set; } = 1;
}

internal sealed class DatasetTable(ClusterState cluster)
{
    private readonly Dictionary<Guid, Dataset> _datasets = [];

    public int Count => _datasets.Count;

    /// <summary>Returns the dataset as it is journaled.</summary>
    public StoredDataset Add(DatasetId id, Piece[] pieces)
    {
        Release(id);
        _datasets.Add(id.Value, new Dataset(id, pieces));
        var stored = new StoredDataset(id, Array.ConvertAll(pieces, p => new StoredPiece(p.Output?.Id, p.PartitionCount, p.Sizes)));
        cluster.Journal(new KeepDataset(stored));
        return stored;
    }

    public void Restore(StoredDataset stored, Worker holder)
    {
        Piece[] pieces = Array.ConvertAll(
            stored.Pieces,
            piece => new Piece
            {
                PartitionCount = piece.PartitionCount,
                Sizes = piece.Sizes,
                Output = piece.Output is { } id ? cluster.Outputs.Add(id, piece.Sizes.Length, [holder], null, isDurable: true) : null,
            }
        );
        _datasets.Add(stored.Id.Value, new Dataset(stored.Id, pieces));
    }

    public void Upload(DatasetId id, DatasetPart[] parts)
    {
        if (_datasets.ContainsKey(id.Value))
        {
            return;
        }

        var pieces = new Piece[parts.Length];
        for (int i = 0; i < parts.Length; i++)
        {
            var holders = new List<Worker>();
            foreach (WorkerId worker in parts[i].Workers)
            {
                if (cluster.Workers.Find(worker) is { } holder)
                {
                    holders.Add(holder);
                }
            }

            PartitionSize[] sizes = parts[i].Partitions;
            Output output = cluster.Outputs.Add(parts[i].Output, sizes.Length, [.. holders], producer: null, isDurable: true);
            pieces[i] = new Piece
            {
                PartitionCount = sizes.Length,
                Sizes = sizes,
                Output = output,
            };
        }

        Add(id, pieces);
        cluster.Journal(new SyncJournal());
    }

    /// <summary>Keeps the dataset until <see cref="Unpin"/>. Null if its owner has released it.</summary>
    public Dataset? Pin(DatasetId id)
    {
        if (_datasets.TryGetValue(id.Value, out Dataset? dataset))
        {
            dataset.Users++;
        }

        return dataset;
    }

    public void Unpin(Dataset dataset)
    {
        if (--dataset.Users > 0)
        {
            return;
        }

        cluster.Journal(new DropDataset(dataset.Id));
        foreach (Piece piece in dataset.Pieces)
        {
            if (piece.Output is { } output)
            {
                cluster.Outputs.Free(output);
            }
        }
    }

    public void Release(DatasetId id)
    {
        if (_datasets.Remove(id.Value, out Dataset? dataset))
        {
            Unpin(dataset);
        }
    }
}
