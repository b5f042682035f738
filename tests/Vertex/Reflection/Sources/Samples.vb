Imports System
Imports System.Collections.Generic

Namespace Samples
    Public NotInheritable Class Plain
        Private ReadOnly _id As Integer
        Private _count As Long = 3

        Public Sub New(name As String, id As Integer)
            _id = id
            _Name = name
        End Sub

        Public ReadOnly Property Id As Integer
            Get
                Return _id
            End Get
        End Property

        Public Property Name As String

        Public Property Twice As Integer
            Get
                Return _id * 2
            End Get
            Set(value As Integer)
                _count = value \ 2
            End Set
        End Property
    End Class

    Public NotInheritable Class Computing
        Public Sub New(id As Integer)
            _Id = id + 1
        End Sub

        Public ReadOnly Property Id As Integer
    End Class

    Public Structure Point
        Public Sub New(x As Integer, y As Integer)
            _X = x
            _Y = y
        End Sub

        Public ReadOnly Property X As Integer
        Public ReadOnly Property Y As Integer
    End Structure

    Public Class Holder
        Private ReadOnly _unused As IO.Stream = IO.Stream.Null
        Private ReadOnly _step As Integer = 20

        Public Function Stepper(extra As Integer) As Func(Of Integer, Integer)
            Dim log = IO.Stream.Null
            Dim other As Action = Sub() log.Flush()
            other()
            Return Function(x) x + _step + extra
        End Function
    End Class

    Public Module Values
        Public Function Key(name As String, score As Double) As Object
            Return New With {Key .Name = name, Key .Score = score}
        End Function

        Public Function PartKey(name As String, note As String) As Object
            Return New With {Key .Name = name, .Note = note}
        End Function

        Public Function NoKey() As Object
            Return New With {.Count = 1}
        End Function

        Public Function AddsTwentyFive() As Func(Of Integer, Integer)
            Return New Holder().Stepper(5)
        End Function

        Public Iterator Function Lazy() As IEnumerable(Of Integer)
            Yield 1
            Yield 2
        End Function
    End Module
End Namespace
