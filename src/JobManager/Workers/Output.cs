using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>The partitions that one attempt wrote or a client uploaded, and who holds a copy.</summary>
internal sealed class Output(OutputId id, int partitionCount)
{
    public OutputId Id => id;

    public int PartitionCount => partitionCount;

    /// <summary>Empty once it is freed or lost.</summary>
    public Worker[] Holders { get; set; } = [];

    /// <summary>The vertex that can make it again. A dataset's output has none.</summary>
    public Vertex? Producer { get; set; }

    /// <summary>How many workers that are not draining should hold it.</summary>
    public int WantedCopies { get; set; } = 1;

    /// <summary>Whether a copy is being made, or waits its turn.</summary>
    public bool IsCopying { get; set; }

    /// <summary>The workers to which a copy failed.</summary>
    public List<Worker>? Refusers { get; set; }

    /// <summary>The copy to read: the reader's own, or else one that is not about to go.</summary>
    public OutputLocation LocationFor(Worker? reader)
    {
        Worker best = Holders[0];
        foreach (Worker holder in Holders)
        {
            if (holder == reader || (best.IsDraining && !holder.IsDraining))
            {
                best = holder;
            }
        }

        return new OutputLocation(id, best.Id);
    }
}

/// <summary>Consecutive partitions of a stage or a dataset, which one output holds.</summary>
internal class Piece
{
    public int PartitionCount { get; set; }

    /// <summary>Null while it is being computed, and if the partitions count as empty.</summary>
    public Output? Output { get; set; }

    /// <summary>Partitions beyond the end of this are empty.</summary>
    public PartitionSize[] Sizes { get; set; } = [];

    public PartitionSize SizeAt(int partition) => partition < Sizes.Length ? Sizes[partition] : default;
}
