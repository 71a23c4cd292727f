"""A Qt teleoperation panel: python examples/teleop_panel.py /ultrasound   (needs PySide6)"""

import sys
import time

import rclpy
from PySide6 import QtCore, QtGui, QtWidgets
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from us_organ_recognition.action import FindOrgan
from us_organ_recognition.msg import GuidanceStatus, OrganLabel
from us_organ_recognition.results import ORGANS

STALE_SECONDS = 0.6


class Panel(QtWidgets.QWidget):
    def __init__(self, node):
        super().__init__()
        self.picture, self.label, self.hint = texts = [QtWidgets.QLabel() for _ in range(3)]
        self.target = QtWidgets.QComboBox()
        self.target.addItems(ORGANS)
        self.run = QtWidgets.QPushButton("Hold to run", pressed=self.find)
        self.stop = QtWidgets.QPushButton("STOP (Esc)", pressed=self.halt, shortcut="Esc")
        self.stop.setStyleSheet("background: #c62828; color: white; font-size: 28px; padding: 16px")
        layout = QtWidgets.QVBoxLayout(self)
        for widget in (*texts, self.target, self.run, self.stop):
            layout.addWidget(widget)
        for text in texts:
            text.setTextFormat(QtCore.Qt.PlainText)

        self.shown_at = 0.0
        self.enable = node.create_publisher(Bool, "guidance/enable", 1)
        self.finder = ActionClient(node, FindOrgan, "find_organ")
        self.stopper = node.create_client(Trigger, "stop")
        node.create_subscription(CompressedImage, "overlay/compressed", self.on_picture, 1)
        node.create_subscription(
            OrganLabel, "organ", lambda m: self.label.setText(m.steady_label), 1
        )
        node.create_subscription(GuidanceStatus, "guidance/status", self.on_status, 1)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(node)
        # The heartbeat comes from the GUI's own thread, so a hung window stops the probe.
        self.timer = QtCore.QTimer(self, interval=20, timeout=self.tick)
        self.timer.start()

    def tick(self):
        if self.run.isDown():
            self.enable.publish(Bool(data=True))
        for _ in range(5):
            self.executor.spin_once(timeout_sec=0)
        if time.monotonic() - self.shown_at > STALE_SECONDS:
            self.picture.setText("NO LIVE PICTURE")
            self.label.clear()

    def find(self):
        self.finder.send_goal_async(FindOrgan.Goal(organ=self.target.currentText()))

    def halt(self):
        self.stopper.call_async(Trigger.Request())

    def on_picture(self, message):
        self.picture.setPixmap(QtGui.QPixmap(QtGui.QImage.fromData(bytes(message.data))))
        self.shown_at = time.monotonic()

    def on_status(self, message):
        self.hint.setText(message.hint or "\n".join(message.blockers) or message.reason)


if __name__ == "__main__":
    rclpy.init()
    application = QtWidgets.QApplication()
    panel = Panel(rclpy.create_node("teleop_panel", namespace=sys.argv[1]))
    panel.show()
    sys.exit(application.exec())
