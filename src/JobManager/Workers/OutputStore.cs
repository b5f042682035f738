using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>Where every output lies. It has outputs copied while too few workers that are staying hold them.</summary>
internal sealed class OutputStore(ClusterState cluster)
{
    private const int CopiesAtOncePerWorker = 2;
    private const int WorkersSearchedForAnotherRack = 64;

    private readonly Dictionary<long, Output> _outputs = [];
    private readonly Queue<Output> _toCopy = new();
    private readonly Dictionary<Output, Worker> _receivers = [];
    private int _nextReceiver;

    /// <summary>Changes whenever an output that may already have been read is moved or replaced.</summary>
    public int Version { get; set; }

    public bool IsEmpty => _outputs.Count == 0 && _receivers.Count == 0 && _toCopy.Count == 0;

    public Output Add(OutputId id, int partitionCount, Worker[] holders, Vertex? producer, bool isDurable)
    {
        var output = new Output(id, partitionCount)
        {
            Holders = holders,
            Producer = producer,
            WantedCopies = isDurable ? cluster.Options.DatasetCopies : 1,
        };
        _outputs.Add(Key(id), output);
        foreach (Worker holder in holders)
        {
            holder.Outputs.Add(output);
        }

        Review(output);
        return output;
    }

    /// <summary>Notes a copy that a returning worker reports. False if no such output is wanted.</summary>
    public bool TryAddHolder(OutputId id, Worker holder)
    {
        if (_outputs.GetValueOrDefault(Key(id)) is not { } output)
        {
            return false;
        }

        if (holder.Outputs.Add(output))
        {
            output.Holders = [.. output.Holders, holder];
        }

        return true;
    }

    public void Free(Output output)
    {
        foreach (Worker holder in output.Holders)
        {
            holder.Outputs.Remove(output);
            if (!holder.IsGone)
            {
                cluster.Emit(new FreeOutput(new OutputLocation(output.Id, holder.Id)));
            }
        }

        output.Holders = [];
        SetCopying(output, false);
        _outputs.Remove(Key(output.Id));
    }

    /// <summary>
    /// Gives up a copy that somebody could not read. False if it is the last of a dataset: that is kept, since nothing can make it
    /// again and the fault may be the reader's.
    /// </summary>
    public bool ReportLost(OutputLocation location, string reason)
    {
        if (
            _outputs.GetValueOrDefault(Key(location.Output)) is not { } output
            || Array.Find(output.Holders, w => w.Id == location.Worker) is not { } holder
        )
        {
            return true;
        }

        if (output.Producer is null && output.Holders.Count(worker => !worker.IsGone) == 1)
        {
            return false;
        }

        holder.Outputs.Remove(output);
        cluster.Emit(new FreeOutput(location));
        output.Producer?.Stage.Job.OnOutputUnreadable(output.Producer, holder, reason);
        RemoveHolder(output, holder);
        return true;
    }

    public void Forget(Worker gone)
    {
        foreach (Output output in _receivers.Where(copy => copy.Value == gone).Select(copy => copy.Key).ToList())
        {
            EndCopy(output);
        }

        foreach (Output output in gone.Outputs.ToList())
        {
            RemoveHolder(output, gone);
        }

        gone.Outputs.Clear();
    }

    public void HandOver(Worker draining)
    {
        Version++;
        foreach (Output output in draining.Outputs)
        {
            Review(output);
        }
    }

    /// <summary>Looks again at the outputs for which there was no receiver.</summary>
    public void ReviewCopies()
    {
        foreach (Output output in _outputs.Values)
        {
            Review(output);
        }
    }

    public void StartCopies()
    {
        while (_receivers.Count <= CopiesAtOncePerWorker * cluster.Workers.Usable.Count && _toCopy.TryDequeue(out Output? output))
        {
            if (LacksCopies(output) && ChooseReceiver(output) is { } receiver)
            {
                _receivers.Add(output, receiver);
                cluster.Emit(new CopyOutput(output.LocationFor(null), receiver.Id, output.PartitionCount));
            }
            else
            {
                SetCopying(output, false);
            }
        }
    }

    public void OnCopyEnded(CopyEnded copy)
    {
        (Output? output, Worker? receiver) = _receivers.FirstOrDefault(open => open.Key.Id == copy.From.Output && open.Value.Id == copy.To);
        if (output is null)
        {
            // A repeated report of an earlier failure may have been taken for the end of this copy.
            if (
                copy.Outcome == CopyOutcome.Copied
                && cluster.Workers.Find(copy.To) is { } stray
                && _outputs.GetValueOrDefault(Key(copy.From.Output))?.Holders.Contains(stray) != true
            )
            {
                cluster.Emit(new FreeOutput(copy.From with { Worker = copy.To }));
            }

            return;
        }

        if (copy.Outcome == CopyOutcome.Copied && output.Holders.Length == 0)
        {
            cluster.Emit(new FreeOutput(new OutputLocation(output.Id, receiver.Id)));
        }
        else if (copy.Outcome == CopyOutcome.Copied)
        {
            Version += output.Holders[0].IsDraining ? 1 : 0;
            output.Holders = [.. output.Holders, receiver];
            receiver.Outputs.Add(output);
        }
        else if (copy.Outcome == CopyOutcome.Refused || !ReportLost(copy.From, "It could not be copied."))
        {
            (output.Refusers ??= []).Add(receiver);
        }

        EndCopy(output);
    }

    private static long Key(OutputId id) => ((long)id.Job << 32) | (uint)id.Serial;

    private static bool LacksCopies(Output output)
    {
        int staying = 0;
        foreach (Worker holder in output.Holders)
        {
            staying += holder.IsDraining ? 0 : 1;
        }

        return output.Holders.Length > 0 && staying < output.WantedCopies;
    }

    private static void SetCopying(Output output, bool isCopying)
    {
        if (output.IsCopying != isCopying)
        {
            output.IsCopying = isCopying;
            output.Producer?.Stage.CountCopy(isCopying ? 1 : -1);
        }
    }

    private void Review(Output output)
    {
        if (!output.IsCopying && LacksCopies(output))
        {
            SetCopying(output, true);
            _toCopy.Enqueue(output);
        }
    }

    private void EndCopy(Output output)
    {
        _receivers.Remove(output);
        SetCopying(output, false);
        Review(output);
    }

    private void RemoveHolder(Output output, Worker holder)
    {
        Version++;
        output.Holders = Array.FindAll(output.Holders, worker => worker != holder);
        if (output.Holders.Length > 0)
        {
            Review(output);
            return;
        }

        Free(output);
        output.Producer?.Stage.Job.OnOutputGone(output.Producer);
    }

    /// <summary>Workers take turns. A second copy goes to another rack if one is near in turn, and a hand-over stays in its rack.</summary>
    private Worker? ChooseReceiver(Output output)
    {
        List<Worker> usable = cluster.Workers.Usable;
        Worker? fallback = null;
        _nextReceiver = usable.Count == 0 ? 0 : (_nextReceiver + 1) % usable.Count;
        for (int i = 0; i < usable.Count && (fallback is null || i < WorkersSearchedForAnotherRack); i++)
        {
            Worker worker = usable[(_nextReceiver + i) % usable.Count];
            if (Array.IndexOf(output.Holders, worker) >= 0 || output.Refusers?.Contains(worker) == true)
            {
                continue;
            }

            if (!worker.IsSetAside(cluster.Now) && (worker.Info.Rack == output.Holders[0].Info.Rack) == output.Holders[0].IsDraining)
            {
                return worker;
            }

            fallback ??= worker;
        }

        return fallback;
    }
}
