using System.Runtime.ExceptionServices;

namespace DryadNet.Vertex;

/// <summary>
/// What a condition threw for one row of a batch. Conditions run ahead of the rest of the loop, so the rows before that one go through the
/// loop first, as they would in LINQ: they may fail earlier, or be all that is wanted.
/// </summary>
internal sealed class PostponedFailure
{
    private readonly StageProgram _program;
    private readonly ExceptionDispatchInfo _error;
    private readonly int _step;
    private readonly int _row;

    /// <summary>Ends the selection before the row at which the program stands.</summary>
    public PostponedFailure(StageProgram program, Exception error, Selection selection)
    {
        (_program, _error, _step, _row) = (program, ExceptionDispatchInfo.Capture(error), program.Step, program.SourceRow);
        selection.EndBefore(_row);
    }

    public void Throw()
    {
        (_program.Step, _program.SourceRow) = (_step, _row);
        _error.Throw();
    }
}
